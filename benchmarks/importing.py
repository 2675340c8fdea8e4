"""Whole import commands, with their start, on synthetic logs and photos of two sizes.

python -m benchmarks.importing
"""

import os
import shutil
import subprocess
import tempfile
import time
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.interfaces import write_photos
from tests.system.server import MANAGE, environment

# The peak is read in a fresh process, since a forked child starts with its parent's.
PEAK = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL); "
)
PEAK += "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"


def timed(data: Path, title: str, count: int, *arguments: object) -> None:
    command, started = [MANAGE[0], "-c", PEAK, *MANAGE, *map(str, arguments)], time.perf_counter()
    answer = subprocess.run(command, env=environment(data), capture_output=True, check=True)
    taken, peak = time.perf_counter() - started, int(answer.stdout) / 1000
    print(f"{title}, {count:,}: {taken:.1f} s, {count / taken:,.0f} a second, {peak:.0f} MB", flush=True)


def write_log(path: Path, count: int) -> Path:
    """One-minute rows of a logger, with noise in every column."""
    random, wave = np.random.default_rng(0), np.sin(np.arange(count) / 229)
    spreads = {
        "Temp (°F)": (60, 20),
        "RH": (50, 25),
        "Pressure": (1000, 9),
        "Wind (kt)": (20, 6),
        "Wind dir": (180, 90),
    }
    columns = {
        name: (mean + size * (wave + random.uniform(-0.5, 0.5, count))).round(2)
        for name, (mean, size) in spreads.items()
    }
    pd.DataFrame(columns, pd.date_range("2020-01-01", periods=count, freq="min", name="Time")).to_csv(path)
    return path


def fresh(scratch: Path) -> Path:
    shutil.rmtree(scratch / "data", ignore_errors=True)
    subprocess.run([*MANAGE, "migrate"], env=environment(scratch / "data"), capture_output=True, check=True)
    os.sync()
    return scratch / "data"


def main(scratch: Path) -> None:
    for count in (100_000, 1_000_000):
        arguments = (
            "import_weather",
            write_log(scratch / "log.csv", count),
            "--station",
            "A",
            "--timezone",
            "Asia/Shanghai",
        )
        timed(fresh(scratch), "Weather with --json", count, *arguments, "--json")
        timed(data := fresh(scratch), "Weather", count, *arguments)
        timed(data, "The same again", count, *arguments)
    for count in (1000, 10_000):
        photos, place = (
            write_photos(scratch / str(count), count),
            ("--dataset", "d", "--task", "sky", "--station", "A"),
        )
        timed(fresh(scratch), "Photos", count, "import_images", photos, *place)
        with zipfile.ZipFile(scratch / "photos.zip", "w") as archive:
            for path in photos.iterdir():
                archive.write(path, path.name)
        timed(fresh(scratch), "Photos in a zip", count, "import_images", scratch / "photos.zip", *place)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
