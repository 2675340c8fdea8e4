"""Inference and training, side by side with the same networks in eager float32 PyTorch.

    python -m benchmarks.speed FOLDER [mmfn] [macnn]

FOLDER holds sky/train/ and sandstorm/train/ class folders. With a GPU, everything runs on it.
"""

import copy
import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torch.utils.data import DataLoader, Dataset
from torchvision import transforms

from benchmarks.photos import command, photos
from ml.device import best_device, half_type
from ml.inference.forms import BATCH
from ml.machine import cores, processor_flags
from ml.networks.base import build_network
from ml.networks.catalog import NETWORKS, Recipe
from ml.progress import silent
from ml.training.data import TrainingData
from ml.training.examples import Example
from ml.training.loop import Trainer
from ml.training.model import Model
from ml.training.pixels import read_centre
from ml.training.run import RunConfig
from ml.training.trained import Trained

# The task, how to train a model of the paper's size quickly, on every how-manyth photo, and files to predict.
CASES = {
    "mmfn": ("sky", ("--preset", "quick"), 1, 1500),
    "macnn": ("sandstorm", ("--preset", "paper", "--epochs", 1), 6, 500),
}


def side_by_side(works: dict[str, Callable[[], object]], rounds: int) -> dict[str, float]:
    """Median seconds. They take turns, after a round that does not count."""
    times: dict[str, list[float]] = {name: [] for name in works}
    for _ in range(rounds + 1):
        for name, work in works.items():
            started = time.perf_counter()
            work()
            times[name].append(time.perf_counter() - started)
    return {name: statistics.median(seconds[1:]) for name, seconds in times.items()}


def inference(folder: Path, paths: list[Path]) -> float:
    model = Model.load(folder)
    pixels = np.stack([read_centre(Example(path), model.recipe) for path in paths[:BATCH]])
    weather = np.full((BATCH, 4), np.nan, np.float32)
    last = Trained.load(folder, model.card)
    plain = copy.deepcopy(last).to(memory_format=torch.contiguous_format)

    @torch.no_grad()
    def eager() -> Tensor:
        images = (torch.from_numpy(pixels).to(best_device()).permute(0, 3, 1, 2) / 255).contiguous()
        return plain.judge(
            plain.network.encode(images).visual, torch.from_numpy(weather).to(best_device())
        ).cpu()

    works = {"eager": eager, "eager, channels-last": lambda: last.run(pixels, weather)}
    times = side_by_side(works | {model.form: lambda: model.run(pixels, weather)}, rounds=9)
    for name, seconds in times.items():
        print(f"  {name}: {1000 * seconds / BATCH:.3g} ms a picture, {seconds / times[model.form]:.2f}× ours")
    print(f"  check: {model.card.forms[0]}")
    return times[model.form] / BATCH


def write_full_hd(paths: list[Path], count: int, folder: Path) -> None:
    """Enlarged photos with a sensor's noise, without which they would decode unfairly fast."""
    folder.mkdir()
    random = np.random.default_rng(0)
    for number in range(count):
        if number >= 50:
            shutil.copy(folder / f"{number % 50}.jpg", folder / f"{number}.jpg")
            continue
        large = np.asarray(Image.open(paths[number]).convert("RGB").resize((1920, 1080)))
        noisy = (large + random.normal(0, 3, (1080, 1920, 1))).clip(0, 255).astype(np.uint8)
        Image.fromarray(noisy).save(folder / f"{number}.jpg", quality=85)


class Files(Dataset):
    def __init__(self, paths: list[Path], recipe: Recipe) -> None:
        steps = [
            transforms.Resize((recipe.resize,) * 2),
            transforms.RandomCrop(recipe.crop),
            transforms.ToTensor(),
        ]
        self.paths, self.transform = paths, transforms.Compose(steps)

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, index: int) -> tuple[Tensor, int]:
        return self.transform(Image.open(self.paths[index]).convert("RGB")), index % 2


def training(name: str, paths: list[Path]) -> None:
    recipe, device = NETWORKS[name].presets["paper"], best_device()
    paths = paths[: recipe.batch_size * (30 if device.type == "cuda" else 2)]
    ours = build_network(name, 2, recipe.options, device)
    plain = copy.deepcopy(ours).to(memory_format=torch.contiguous_format).train()
    optimiser = {"sgd": torch.optim.SGD, "adam": torch.optim.Adam}[recipe.optimiser](plain.parameters(), 1e-4)
    workers = min(cores(), 8) if device.type == "cuda" else 0
    loader = DataLoader(
        Files(paths, recipe), recipe.batch_size, num_workers=workers, persistent_workers=workers > 0
    )

    def plain_epoch() -> None:
        for images, targets in loader:
            output = plain(plain.encode(images.to(device)).visual, torch.rand(len(images), 4, device=device))
            loss = plain.loss(output, targets.to(device))
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            loss.item()

    data, rows = TrainingData(ours, recipe, list(map(Example, paths)), {}), torch.arange(len(paths))
    with RunConfig(name).workshop() as workshop:
        data.load(workshop.cache, workshop.folder, silent)
    trainer = Trainer(data, rows % 2, seed=0)
    times = side_by_side(
        {"plain": plain_epoch, "ours": lambda: trainer.run_epoch(1, "train", rows, silent)}, 3
    )
    each = {key: f"{1000 * seconds / len(paths):.3g} ms" for key, seconds in times.items()}
    print(f"  training, a picture: {each}, {times['plain'] / times['ours']:.2f}×")


def main() -> None:
    print(f"{best_device()}, {half_type()}, {sorted(processor_flags())}")
    for name in sys.argv[2:] or CASES:
        task, preset, every, count = CASES[name]
        print(NETWORKS[name].title, flush=True)
        paths = photos(Path(sys.argv[1], task, "train"))
        with tempfile.TemporaryDirectory() as scratch:
            data, some, large = (Path(scratch, part) for part in ("data", "some", "large"))
            for path in paths[::every]:
                (some / path.parent.name).mkdir(parents=True, exist_ok=True)
                shutil.copy(path, some / path.parent.name)
            command(data, "import_images", some, "--dataset", task, "--task", task)
            command(data, "train", "--dataset", task, "--model", name, *preset)
            own = inference(next((data / "files/models").iterdir()), paths)
            write_full_hd(paths[::20], count, large)
            one, whole = (
                command(data, "predict", "--model", 1, path)[1] for path in (large / "0.jpg", large)
            )
            print(f"  predict: 1 in {one:.1f} s, {count} in {whole:.1f} s, {own * count / whole:.0%} of full")
            print(f"  without starting up: {own * (count - 1) / (whole - one):.0%}")
        training(name, paths)


if __name__ == "__main__":
    main()
