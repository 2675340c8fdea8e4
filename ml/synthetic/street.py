"""The synthetic desert highway that the camera sees.

Positions are metres from the foot of the camera: x to the right, y up and z ahead.
"""

import copy
from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw

from ml.synthetic.noise import colour, fractal, mix, ramp, sample

CAMERA_HEIGHT = 7.0
HORIZON, VANISHING_POINT = 0.5, 0.56
NEAREST = 10.0
SUPERSAMPLING = 2
WALLS = ((226, 208, 178), (206, 178, 142), (236, 229, 214), (190, 160, 130))
PAINTS = ((238, 238, 235), (228, 228, 230), (165, 170, 176), (45, 48, 55), (150, 40, 36), (44, 72, 124))
STEEL, GLASS, RUBBER = (112, 114, 118), (52, 66, 80), (26, 26, 28)


def _shrink(image: Image.Image) -> np.ndarray:
    return np.array([np.asarray(band) for band in image.reduce(SUPERSAMPLING).split()], np.float32) / 255


class Street:
    """A picture of surface colours and one of nearness, drawn far to near. Both are 0 in the sky."""

    def __init__(self, size: tuple[int, int], rng: np.random.Generator) -> None:
        self.width, self.height = (side * SUPERSAMPLING for side in size)
        self.focal = 0.85 * self.width
        self.surface, self.nearness = self._ground(rng)
        for distance, tint in ((9000, (120, 108, 108)), (5000, (150, 126, 108))):
            ridge = distance * (distance / 200_000 + 0.012 * fractal(rng, 256, 120, 2.1)[0])
            outline = [(x * distance, y) for x, y in zip(np.linspace(-1, 1, 256), ridge.clip(0), strict=True)]
            self._face([(-distance, 0), *outline, (distance, 0)], distance, tint)
        for z in np.geomspace(1100, 110, 90).tolist():
            side = -1 if z < 450 else rng.choice((-1, 1))
            storeys = int(rng.integers(1, 4) + rng.random() ** 5 * z / 40)
            self._building(side * (34 + rng.uniform(0, 0.7 if side < 0 else 0.15) * z), z, storeys, rng)
            if z < 400 and rng.random() < 0.5:
                self._palm(rng.choice((-1, -1, 1)) * rng.uniform(16, z / 2), z * 0.97, rng)
        for z in range(600, 20, -32):
            self._shadow(10.5, z, 6, 0.2)
            self._shadow(-10.5, z, 1.5, 0.2)
            for x in (-10.5, 10.5):
                self._panel(x, 0, z, 0.13, 11, STEEL)
                self._face([(x, 10.9), (x, 11), (x * 0.8, 11.5), (x * 0.8, 11.35)], z, STEEL)
        self._shadow(13.5, 48, 4, 0.8)
        self._panel(13.5, 0, 48, 0.25, 4, STEEL)
        self._panel(13.5, 3.4, 48, 4, 2.4, (40, 92, 76))
        for row, length in enumerate((2.2, 3, 2.6)):
            self._panel(13.5, 3.8 + 0.65 * row, 48, length, 0.2, (205, 214, 208))
        self.coverage = _shrink(self.nearness.point(lambda level: 255 * (level > 0)))[0]

    def with_traffic(self, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Surface colours (3, H, W) and depth in metres (H, W), with new vehicles on the road."""
        scene = copy.copy(self)
        scene.surface, scene.nearness = self.surface.copy(), self.nearness.copy()
        for z in np.geomspace(340, 32, 12)[rng.random(12) < 0.55]:
            scene._vehicle(rng.choice((-6.2, -2.7, 2.7, 6.2)), z * rng.uniform(0.96, 1.04), rng)
        depth = NEAREST * ((self.coverage + 1e-3) / (_shrink(scene.nearness)[0] + 1e-5)) ** 2
        return _shrink(scene.surface), depth

    def _ground(self, rng: np.random.Generator) -> tuple[Image.Image, Image.Image]:
        rows, columns = np.mgrid[: self.height, : self.width].astype(np.float32)
        below = rows - HORIZON * self.height
        z = CAMERA_HEIGHT * self.focal / np.maximum(below, 0.5)
        x = (columns - VANISHING_POINT * self.width) * z / self.focal
        texture, offset = fractal(rng, 512, 120, 1.2), np.abs(x)
        grain = sample(texture, x * 14, z * 8) * ramp(z, 900, 0)
        sand = colour(200, 175, 140) * (1 + 0.04 * grain)
        sand = mix(sand, colour(108, 106, 70), ramp(sample(texture, x * 25, z * 9 + 99), 1.6, 2.4))
        asphalt = (
            colour(104, 101, 100) + 2 * grain + 3 * sample(texture, x * 40, z) + 4 * np.cos(offset * 3.6)
        )
        dashes = (np.abs(offset - 4.45) < 0.08) & (z % 9 < 3.5)
        asphalt = mix(asphalt, colour(225, 224, 216), dashes | (np.abs(offset - 8) < 0.08))
        asphalt = mix(asphalt, colour(220, 180, 70), np.abs(offset - 0.85) < 0.07)
        paved = ramp(offset + 0.25 * grain, 9.8, 8.7) * ramp(offset + grain / 14, 0.3, 0.7)
        surface = np.moveaxis(mix(sand, asphalt, paved) * (below >= 0), 0, -1)
        # The square root spreads eight bits over both the near road and the far hills.
        nearness = 255 * np.sqrt(np.minimum(NEAREST / z, 1)) * (below >= 0)
        return Image.fromarray(surface.astype(np.uint8)), Image.fromarray(nearness.astype(np.uint8))

    def _polygon(self, corners: Sequence[tuple[float, float, float]], tint: Sequence[float]) -> None:
        centre_x, centre_y = VANISHING_POINT * self.width, HORIZON * self.height
        points = [
            (centre_x + self.focal * x / z, centre_y + self.focal * (CAMERA_HEIGHT - y) / z)
            for x, y, z in corners
        ]
        nearness = round(255 * (NEAREST / corners[0][2]) ** 0.5)
        ImageDraw.Draw(self.surface).polygon(points, tuple(int(band) for band in tint))
        ImageDraw.Draw(self.nearness).polygon(points, nearness)

    def _face(self, outline: Sequence[tuple[float, float]], z: float, tint: Sequence[float]) -> None:
        self._polygon([(x, y, z) for x, y in outline], tint)

    def _panel(
        self, x: float, y: float, z: float, width: float, height: float, tint: Sequence[float]
    ) -> None:
        left, right = x - width / 2, x + width / 2
        self._face([(left, y), (right, y), (right, y + height), (left, y + height)], z, tint)

    def _box(self, x: float, y: float, z: float, size: Sequence[float], tint: Sequence[float]) -> None:
        width, height, length = size
        left, right, top, back = x - width / 2, x + width / 2, y + height, z + length
        inner = left if x > 0 else right
        side = [(inner, y, z), (inner, y, back), (inner, top, back), (inner, top, z)]
        self._polygon(side, [band * 0.66 for band in tint])
        if top < CAMERA_HEIGHT:
            self._polygon([(left, top, z), (right, top, z), (right, top, back), (left, top, back)], tint)
        self._panel(x, y, z, width, height, [band * 0.88 for band in tint])

    def _shadow(self, x: float, z: float, width: float, length: float) -> None:
        tip, back = x + width, z + length
        self._polygon([(x, 0, z), (tip, 0, z), (tip, 0, back), (x, 0, back)], (140, 122, 102))

    def _building(self, x: float, z: float, storeys: int, rng: np.random.Generator) -> None:
        wall, width = WALLS[rng.integers(len(WALLS))], rng.uniform(10, 20)
        self._box(x + rng.uniform(-3, 3), storeys * 3.2, z + 3, (3, 2.8, 3), wall)
        self._box(x, 0, z, (width, storeys * 3.2 + 1, 14), wall)
        for storey in range(storeys):
            for bay in np.linspace(-0.37, 0.37, int(width / 3)):
                window = np.multiply((84, 86, 90), rng.uniform(0.7, 1.5)).tolist()
                self._panel(x + bay * width, 1.2 + storey * 3.2, z, 1.1, 1.3, window)

    def _palm(self, x: float, z: float, rng: np.random.Generator) -> None:
        top = rng.uniform(6.5, 10.5)
        self._shadow(x, z, 5, 3)
        self._panel(x, 0, z, 0.4, top, (104, 82, 60))
        along = np.linspace(0, 1, 7)
        for angle in rng.uniform(-0.5, np.pi + 0.5, 26):
            xs, ys = x + 3 * along * np.cos(angle), top + 3 * along * np.sin(angle) - 1.3 * along**2
            underside = zip(xs[::-1], ys[::-1] - 0.35 * np.sin(along * np.pi), strict=True)
            green = np.multiply((68, 84, 50), rng.uniform(0.7, 1.3)).tolist()
            self._face([*zip(xs, ys, strict=True), *underside], z, green)

    def _vehicle(self, x: float, z: float, rng: np.random.Generator) -> None:
        paint = PAINTS[rng.integers(len(PAINTS))]
        self._box(x - 0.15, 0, z - 0.2, (2.2, 0, 4.7), (48, 48, 52))
        self._box(x, 0, z + 0.2, (1.75, 0.35, 3.8), RUBBER)
        self._box(x, 0.3, z, (1.85, 0.62, 4.4), paint)
        if x > 0 and z > 45 and rng.random() < 0.35:
            self._box(x, 0.9, z, (2.4, 2.5, 7), PAINTS[0])
        else:
            self._box(x, 0.92, z + 1, (1.6, 0.48, 2.3), GLASS)
            self._box(x, 1.4, z + 1.1, (1.55, 0.05, 2), paint)
        for side in (-0.66, 0.66):
            self._panel(x + side, 0.62, z, 0.36, 0.17, (215, 40, 30) if x > 0 else (255, 250, 225))
