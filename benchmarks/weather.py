"""What simulated weather does to accuracy on real sky photos.

    python -m benchmarks.weather FOLDER [mmfn|ensemble]

FOLDER holds train/ and test/ class folders. Informative readings have a mean for each class, drawn with the
same spread as the readings about it. Useless readings are the same without those means.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.photos import photos
from ml.networks.catalog import plan_for
from ml.progress import silent
from ml.training.evaluation import evaluate
from ml.training.examples import Example
from ml.training.learning import try_out
from ml.training.run import RunConfig
from ml.training.splits import with_validation
from ml.training.weather import WEATHER_VARIABLES

USUAL, SPREAD = np.array([15, 55, 1005, 6]), np.array([5, 10, 6, 1.5])
SEEDS = (0, 1, 2)


def simulated(paths: list[Path], kind: str, seed: int) -> list[Example]:
    random = np.random.default_rng(seed)
    means = {label: random.normal(size=4) for label in sorted({path.parent.name for path in paths})}
    examples = []
    for path in paths:
        values = USUAL + SPREAD * (random.normal(size=4) + means[path.parent.name] * (kind == "informative"))
        weather = {} if kind == "none" else dict(zip(WEATHER_VARIABLES, values.tolist(), strict=True))
        examples.append(Example(path, weather, path.parent.name))
    return examples


def main() -> None:
    known, tested = photos(Path(sys.argv[1], "train")), photos(Path(sys.argv[1], "test"))
    plan = plan_for((sys.argv[2:] or ["mmfn"])[0], "quick")
    with RunConfig(plan.network).workshop() as shared:
        for kind in ("none", "useless", "informative"):
            scores = []
            for seed in SEEDS:
                examples, workshop = simulated(known + tested, kind, seed), replace(shared, seed=seed)
                splits = with_validation(examples[: len(known)], examples[len(known) :])
                learnt, metrics = try_out(plan, splits, workshop, silent)
                blind = [replace(one, weather={}) for one in splits.test]
                without = evaluate(blind, learnt.probabilities(learnt.finished(), blind, workshop, silent))
                scores.append((metrics["accuracy"], without["accuracy"]))
                print(f"  {np.round(scores[-1], 3)} {learnt.card.classifier}")
            print(
                "{}: accuracy {:.3f}, and {:.3f} when the readings are absent".format(
                    kind, *np.mean(scores, axis=0)
                )
            )
            sys.stdout.flush()


if __name__ == "__main__":
    main()
