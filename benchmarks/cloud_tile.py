"""Time `remove_clouds` on synthetic tiles of growing size, and watch its memory.

python -m benchmarks.cloud_tile FOLDER [--sides 2745 5490 10980] [--cloud-sizes 13 100]

Each tile has five 16-bit bands, four references with 5% cloud each and 30% cloud in the target. The scenes
are kept in FOLDER, which needs 12 GB for a whole Sentinel-2 tile.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import rasterio
from rasterio.transform import from_origin
from rasterio.windows import Window, subdivide

from ml.cloud_removal.simulation import cloud_field
from ml.synthetic.satellite import BANDS, Farmland

LAND_SIDE = 1098
TARGET_DAY, REFERENCE_DAYS = 20, (0, 10, 30, 40)


def write_scene(
    path: Path, land: np.ndarray, side: int, share: float, sizes: Sequence[float], seed: int
) -> None:
    """The landscape repeats, but its haze, noise and cloud do not."""
    random = np.random.default_rng(seed)
    field = sum(one / one.std() for one in (cloud_field((side, side), size, random) for size in sizes))
    cloud, haze = field > np.quantile(field[::7, ::7], 1 - share), cloud_field((side, side), 400, random)
    haze = haze * (0.004 / haze.std())
    layout = {
        "crs": "EPSG:32633",
        "transform": from_origin(5e5, 54e5, 10, 10),
        "tiled": True,
        "compress": "deflate",
    }
    with rasterio.open(
        path.with_stem(f"{path.stem}_mask"), "w", "GTiff", side, side, 1, dtype="uint8", **layout
    ) as file:
        file.write(cloud.astype(np.uint8), 1)
    with rasterio.open(
        path, "w", "GTiff", side, side, len(BANDS), dtype="uint16", nodata=0, predictor=2, zlevel=1, **layout
    ) as file:
        file.descriptions = BANDS
        for window in subdivide(Window(0, 0, side, side), 1024, 1024):
            rows, columns = (np.arange(*span) % LAND_SIDE for span in window.toranges())
            ground = land[:, rows][:, :, columns] + haze[window.toslices()]
            values = np.where(cloud[window.toslices()], 0.6, ground) + 0.0015 * random.standard_normal(
                ground.shape, np.float32
            )
            file.write((values * 10_000).clip(1).astype(np.uint16), window=window)


def measure(folder: Path, side: int, sizes: Sequence[float]) -> dict[str, object]:
    folder.mkdir(parents=True, exist_ok=True)
    land, days = Farmland(LAND_SIDE, np.random.default_rng(0)), (TARGET_DAY, *REFERENCE_DAYS)
    scenes = [folder / f"day-{day}.tif" for day in days]
    for day, path in zip(days, scenes, strict=True):
        if not path.exists():
            write_scene(path, land.reflectance(day), side, 0.3 if day == TARGET_DAY else 0.05, sizes, day)
    mask, *masks = (path.with_stem(f"{path.stem}_mask") for path in scenes)
    command = [
        "remove_clouds",
        scenes[0],
        "--mask",
        mask,
        "--references",
        *scenes[1:],
        "--reference-masks",
        *masks,
    ]
    # A child's peak memory starts from its parent's, so a small process stands between.
    watcher = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    start = time.perf_counter()
    *report, peak = subprocess.check_output(
        [
            sys.executable,
            "-c",
            watcher,
            sys.executable,
            "manage.py",
            *command,
            "--out",
            folder / "out",
            "--json",
        ],
        env=os.environ | {"SKYSIFT_DATA_DIR": str(folder / "data")},
        text=True,
    ).splitlines()
    seconds, summary = time.perf_counter() - start, json.loads("".join(report))
    return {
        "side": side,
        "seconds": round(seconds),
        "seconds per million pixels": round(seconds / side**2 * 1e6, 2),
        "peak GB": round(int(peak) * 1024 / 1e9, 2),
        "filled": summary["filled_pixels"],
        "check": {name: round(summary["check"][name], 4) for name in ("rmse", "coverage95")},
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sides", nargs="+", type=int, default=[2745, 5490, 10980])
    parser.add_argument(
        "--cloud-sizes", nargs="+", type=float, default=[13, 100], help="Sigmas in pixels, mixed evenly."
    )
    options = parser.parse_args()
    for side in options.sides:
        name = "-".join(f"{number:g}" for number in (side, *options.cloud_sizes))
        print(json.dumps(measure(options.folder / name, side, options.cloud_sizes)), flush=True)
