"""Train a model on real photos with the commands that users call, and score it.

    python -m benchmarks.accuracy FOLDER [--model auto] [--seeds 0 1 2] [--tasks sky sandstorm] [--keep DIR]

FOLDER holds sky/ and sandstorm/, each with train/ and test/ class folders, and sandstorm-other-source/ with
class folders. The first seed finds the cache of encodings empty, so its time is the one to quote.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from sklearn.metrics import f1_score, recall_score

from benchmarks.photos import command


def other_source(data: Path, model: int, folder: Path) -> str:
    results, _ = command(data, "predict", "--model", model, folder)
    truth, given = [Path(one["path"]).parent.name for one in results], [one["label"] for one in results]
    f1, caught = f1_score(truth, given, average="weighted"), recall_score(truth, given, pos_label="sandstorm")
    return f"other source: weighted F1 {f1:.3f}, storms caught {caught:.3f}"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", default="auto", help="With the preset that suits the hardware.")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--tasks", nargs="+", default=["sky", "sandstorm"])
    parser.add_argument("--keep", type=Path, help="A data folder to leave the results in.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        data = options.keep or Path(scratch)
        for task in options.tasks:
            command(data, "import_images", options.folder / task, "--dataset", task, "--task", task)
            for seed in options.seeds:
                run, seconds = command(
                    data, "train", "--dataset", task, "--model", options.model, "--seed", seed
                )
                metrics = run["metrics"]
                print(f"{task}, seed {seed}: {seconds:.0f} s, {len(run['leaked'])} leaked")
                print("  {network}, {preset}".format(**run))
                for name in ("accuracy", "weighted_f1"):
                    print(
                        "  {} {:.4f} ({:.3f} to {:.3f})".format(
                            name, metrics[name], *metrics["intervals"][name]
                        )
                    )
                print(
                    "  {test_images} test images, calibration error {calibration[error]:.3f}".format(
                        **metrics
                    )
                )
                for row in (*run["candidates"], run["forms"][0]):
                    print(f"  {row}")
                if task == "sandstorm":
                    print(f"  {other_source(data, run['model'], options.folder / 'sandstorm-other-source')}")
                sys.stdout.flush()


if __name__ == "__main__":
    main()
