"""Measure, on real photos, how many labels the queue's order saves and how well wrong labels are found.

python -m benchmarks.probe FOLDER [--seeds 0 1 2 3 4]

FOLDER holds sky/ and sandstorm/, each with train/ and test/ class folders. The pictures are imported and
embedded as in the product. The labels of their folders then stand in for a person's answers.
"""

import argparse
import json
import sqlite3
import tempfile
import time
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np

from ml.probe.doubts import most_doubtful, weigh_labels
from ml.probe.lessons import Lesson, Pictures, learn
from ml.tasks import TASKS
from tests.system.server import manage

# The worker refits every few seconds, and a page holds up to 16 pictures.
LABELS_PER_FIT = 20
BUDGETS = (100, 200, 400, 600, 800)
FLIPPED = 0.10

Labelled = tuple[Pictures, np.ndarray]


def embedded(data: Path, task: str, *splits: str) -> Labelled:
    query = (
        'select vector, "group", label from probe_embedding join samples_sample on id = sample_id '
        "where status = 'labelled' and split in (?, ?) order by sha256"
    )
    with closing(sqlite3.connect(data / "skysift.sqlite3")) as database:
        vectors, groups, labels = zip(*database.execute(query, [splits[0], splits[-1]]), strict=True)
    unpacked = np.frombuffer(b"".join(vectors), "<f2").reshape(len(vectors), -1).astype(np.float32)
    return Pictures(unpacked, np.array(groups)), np.array(list(map(TASKS[task].class_keys.index, labels)))


def accuracies(train: Labelled, test: Labelled, seed: int, is_guided: bool) -> list[float]:
    (pictures, truths), found = train, []
    shuffled = np.random.default_rng(seed).permutation(len(truths))
    # The queue knows nothing of the seed, so a random first batch gives each run its own course.
    asked = shuffled[:LABELS_PER_FIT]
    while len(asked) <= max(BUDGETS):
        rest = shuffled[~np.isin(shuffled, asked)]
        known, unknown = (Pictures(pictures.vectors[rows], pictures.groups[rows]) for rows in (asked, rest))
        lesson = Lesson(None, [])
        if is_guided or len(asked) in BUDGETS:
            lesson = learn(known, truths[asked], len(TASKS["sky"].classes), unknown)
        if lesson.head and len(asked) in BUDGETS:
            found.append(float(np.mean(lesson.head.scores(test[0].vectors).argmax(axis=1) == test[1])))
        asked = np.concatenate([asked, (rest[lesson.order] if is_guided else rest)[:LABELS_PER_FIT]])
    return found


def share_of_flips_found(pictures: Pictures, truths: np.ndarray, seed: int) -> float:
    flipped = np.random.default_rng(seed).choice(len(truths), round(FLIPPED * len(truths)), replace=False)
    labels = truths.copy()
    labels[flipped] ^= 1
    reviewed = most_doubtful(weigh_labels(pictures, labels).leads)
    return float(np.isin(flipped, reviewed).mean())


def timed(data: Path, *arguments: object) -> tuple[Any, float]:
    started, finished = time.perf_counter(), manage(data, *arguments, "--json")
    assert finished.returncode == 0, finished.stderr
    return json.loads(finished.stdout), time.perf_counter() - started


def report(scratch: Path, seeds: list[int]) -> None:
    train, test = (embedded(scratch / "sky", "sky", split) for split in ("train", "test"))
    print(f"Sky accuracy on {len(test[1])} test photos, after {BUDGETS} of {len(train[1])} labels:")
    for name, is_guided in (("random order", False), ("the queue's order", True)):
        runs = np.array([accuracies(train, test, seed, is_guided) for seed in seeds])
        print(f"  {name}: mean {runs.mean(axis=0).round(3)}, deviation {runs.std(axis=0, ddof=1).round(3)}")
    # The constants were chosen on the first. The second adds photos that had no part in that.
    for splits in (["train"], ["train", "test"]):
        pictures, truths = embedded(scratch / "sandstorm", "sandstorm", *splits)
        shares = np.array([share_of_flips_found(pictures, truths, seed) for seed in seeds])
        print(
            f"Flips of {len(truths)} sandstorm labels in the top 15%: {shares.round(3)}, {shares.mean():.3f}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2, 3, 4])
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for task in TASKS:
            data = Path(scratch, task)
            manage(
                data, "import_images", arguments.folder / task, "--dataset", task, "--task", task
            ).check_returncode()
            checked, seconds = timed(data, "check_labels", "--dataset", task)
            print(
                f"{task}: checked in {seconds:.0f} s. Conflicting groups: {len(checked['near_duplicates'])}"
            )
            run, seconds = timed(data, "train", "--dataset", task, "--model", "probe")
            scores = "accuracy {accuracy:.3f}, weighted F1 {weighted_f1:.3f} on {test_images}"
            print(f"  train --model probe: {scores.format(**run['metrics'])}, {seconds:.0f} s", flush=True)
        report(Path(scratch), arguments.seeds)


if __name__ == "__main__":
    main()
