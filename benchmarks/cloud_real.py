"""Compare the methods under real cloud, where clear dates a few days away stand in for the truth.

python -m benchmarks.cloud_real FOLDER

FOLDER holds the series small-fields/ and croatia/, each date as DATE.tif with its mask.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ml.cloud_removal.filling import fill_arrays
from ml.cloud_removal.methods import METHODS
from ml.cloud_removal.scenes import Scene, open_scene

# The target, the dates whose mean stands in for its truth, and the references.
FIELDS = (
    ("08-25", "08-20 09-04", "07-26 08-05 09-24 10-09"),
    ("08-30", "08-20 09-04", "07-26 08-05 09-24 10-09"),
    ("10-19", "10-09 10-24", "09-04 09-24 11-08 11-18"),
    ("11-03", "10-29 11-08", "09-24 10-09 10-24 11-18"),
)
CROATIA_CORNERS, CROP_SIDE = ((100, 250), (100, 520), (500, 400)), 256


def read(folder: Path, year: int, days: str) -> Iterator[np.ndarray]:
    for day in days.split():
        with open_scene(Scene(folder / f"{year}-{day}.tif", next(folder.glob(f"{year}-{day}_*")))) as reader:
            yield reader.calibration.reflectance(reader.clear_values(reader.grid.whole))


def cases(folder: Path) -> Iterator[tuple[np.ndarray, np.ndarray, list[np.ndarray]]]:
    for dates in FIELDS:
        (target,), truths, references = (list(read(folder / "small-fields", 2017, days)) for days in dates)
        yield target, np.mean(truths, axis=0), references
    scenes = list(read(folder / "croatia", 2023, "08-18 08-15 08-13"))
    for top, left in CROATIA_CORNERS:
        target, truth, reference = (one[:, top : top + CROP_SIDE, left : left + CROP_SIDE] for one in scenes)
        yield target, truth, [reference]


if __name__ == "__main__":
    for method in METHODS:
        errors = []
        for target, truth, references in cases(Path(sys.argv[1])):
            difference = (fill_arrays(target, references, method)[0] - truth)[:, np.isnan(target[0])]
            errors.append(float(np.sqrt(np.nanmean(difference**2))))
        rounded = np.round([np.exp(np.log(errors).mean()), *errors], 4).tolist()
        print(json.dumps({"method": method, "geometric mean": rounded[0], "rmse": rounded[1:]}))
