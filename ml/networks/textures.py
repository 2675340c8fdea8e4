"""The MMFN paper's classical rivals: histograms of binary patterns and of visual words, for an SVM."""

import hashlib
import math
from abc import abstractmethod
from collections.abc import Callable

import torch
from sklearn.cluster import MiniBatchKMeans
from torch import Tensor
from torch.nn import functional

from ml.networks.base import READINGS, Block, Encoding, FrozenParts, Network, Output, with_readings

WORDS = 300
PYRAMID = (1, 2, 4)
ORIENTATIONS, CELLS, CELL_PIXELS = 8, 4, 4


class Histogram(Network):
    """Features are the roots of the shares, which suits a Euclidean kernel."""

    def __init__(self, length: int, weather: bool) -> None:
        super().__init__()
        self.joins_weather = weather
        self.feature_blocks = (Block("histogram", length), *[READINGS] * weather)

    @abstractmethod
    def counts(self, grey: Tensor) -> Tensor:
        """(batch, length) from grey levels of 0 to 255, (batch, height, width)."""

    @abstractmethod
    def describe(self) -> str: ...

    def encode(self, images: Tensor) -> Encoding:
        with torch.autocast(images.device.type, enabled=False):
            counts = self.counts(grey_levels(images))
        return Encoding((counts / counts.sum(dim=1, keepdim=True)).sqrt(), images[:, :0])

    def frozen_parts(self) -> FrozenParts:
        return {self.describe(): lambda images: self.encode(images).visual}

    def forward(self, visual: Tensor, weather: Tensor) -> Output:
        return Output((), with_readings(visual, weather) if self.joins_weather else visual)


class BinaryPatterns(Histogram):
    """Rotation-invariant uniform LBP. CLBP counts signs, magnitudes and the centre's level jointly."""

    def __init__(self, class_count: int, radius: int, completed: bool = False, weather: bool = False) -> None:
        self.radius, self.completed, self.codes = radius, completed, 8 * radius + 2
        super().__init__(2 * self.codes**2 if completed else self.codes, weather)

    def describe(self) -> str:
        return f"binary patterns {self.radius} {self.completed}"

    def counts(self, grey: Tensor) -> Tensor:
        centres, differences = circle_differences(grey, self.radius)
        codes = uniform_codes(differences >= 0)
        if self.completed:
            sizes = differences.abs()
            magnitudes = uniform_codes(sizes >= sizes.mean(dim=(1, 2, 3), keepdim=True))
            is_bright = centres >= centres.mean(dim=(1, 2), keepdim=True)
            codes = (codes * self.codes + magnitudes) * 2 + is_bright
        return _tallies(codes, self.feature_blocks[0].length)


class VisualWords(Histogram):
    """Dense SIFT against a k-means dictionary, over the whole picture or a pyramid of 21 regions."""

    dictionary: Tensor

    def __init__(self, class_count: int, pyramid: bool = False, weather: bool = False) -> None:
        self.levels = PYRAMID if pyramid else PYRAMID[:1]
        super().__init__(WORDS * sum(level**2 for level in self.levels), weather)
        self.register_buffer("dictionary", torch.zeros(WORDS, ORIENTATIONS * CELLS**2))

    def describe(self) -> str:
        digest = hashlib.sha256(self.dictionary.cpu().numpy().tobytes()).hexdigest()
        return f"visual words {digest} {self.levels}"

    def look_over(self, some_images: Callable[[], Tensor]) -> None:
        descriptors = dense_sift(grey_levels(some_images())).flatten(0, 2).cpu().numpy()
        clusters = MiniBatchKMeans(WORDS, random_state=0).fit(descriptors)
        self.dictionary.copy_(torch.from_numpy(clusters.cluster_centers_))

    def counts(self, grey: Tensor) -> Tensor:
        descriptors = dense_sift(grey)
        words = torch.cdist(descriptors, self.dictionary).argmin(dim=-1)
        regions = [
            region
            for level in self.levels
            for band in words.tensor_split(level, dim=1)
            for region in band.tensor_split(level, dim=2)
        ]
        return torch.cat([_tallies(region, WORDS) for region in regions], dim=1)


def grey_levels(images: Tensor) -> Tensor:
    return (255 * (images * images.new_tensor([0.299, 0.587, 0.114]).view(3, 1, 1)).sum(dim=1)).round()


def circle_differences(grey: Tensor, radius: int) -> tuple[Tensor, Tensor]:
    """The inner pixels, and how far 8 × `radius` points on a circle around each exceed it."""
    height, width = (side - 2 * radius for side in grey.shape[1:])

    def shifted(down: int, right: int) -> Tensor:
        return grey[:, radius + down :, radius + right :][:, :height, :width]

    def along(down: int, right: float) -> Tensor:
        return shifted(down, math.floor(right)).lerp(shifted(down, math.ceil(right)), right % 1)

    angles = [2 * math.pi * point / (8 * radius) for point in range(8 * radius)]
    places = [(round(-radius * math.sin(angle), 5), round(radius * math.cos(angle), 5)) for angle in angles]
    points = [along(math.floor(y), x).lerp(along(math.ceil(y), x), y % 1) for y, x in places]
    return shifted(0, 0), torch.stack(points, dim=1) - shifted(0, 0)[:, None]


def uniform_codes(bits: Tensor) -> Tensor:
    """The number of ones around the circle, or one more code if they do not lie together."""
    changes = (bits != bits.roll(1, dims=1)).sum(dim=1, dtype=torch.uint8)
    return torch.where(changes <= 2, bits.sum(dim=1, dtype=torch.uint8), bits.shape[1] + 1).long()


def dense_sift(grey: Tensor) -> Tensor:
    """(batch, rows, columns, 128): upright descriptors of 16 × 16 pixels, every 8 pixels."""
    down, right = torch.gradient(grey[:, None], dim=(2, 3))
    turns = torch.atan2(down, right) * ORIENTATIONS / (2 * math.pi)
    bins = torch.arange(ORIENTATIONS, device=grey.device).view(-1, 1, 1)
    gaps = ((turns - bins + ORIENTATIONS / 2) % ORIENTATIONS - ORIENTATIONS / 2).abs()
    cells = functional.avg_pool2d(torch.hypot(down, right) * (1 - gaps).relu(), CELL_PIXELS)
    patches = cells.unfold(2, CELLS, 2).unfold(3, CELLS, 2).permute(0, 2, 3, 1, 4, 5).flatten(3)
    return functional.normalize(functional.normalize(patches, dim=3).clamp(max=0.2), dim=3)


def _tallies(codes: Tensor, length: int) -> Tensor:
    return torch.stack([one.flatten().bincount(minlength=length) for one in codes]).float()
