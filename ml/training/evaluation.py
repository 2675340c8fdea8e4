"""The one evaluation. Its results are ready for JSON."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from sklearn import metrics

from ml.training.examples import Example
from ml.training.scores import BY_CLASS, OVERALL, classes_among, interval, resampled, scores_of, tally

Probabilities = Mapping[str, float]

CALIBRATION_BINS = 10
CURVE_POINTS = 200


def likeliest(probabilities: Probabilities) -> str:
    return max(probabilities, key=probabilities.__getitem__)


def evaluate(examples: Sequence[Example], probabilities: Sequence[Probabilities]) -> dict[str, Any]:
    """Leaked examples count in `leaked` alone. The confusion matrix's rows are labels."""
    pairs = list(zip(examples, probabilities, strict=True))
    fair = [pair for pair in pairs if not pair[0].is_leaked]
    stations = {
        name: _scores([pair for pair in fair if pair[0].station == name])
        for name in sorted({example.station for example, _ in fair})
    }
    kept = ("accuracy", "weighted_f1", "test_images", "intervals")
    return {
        **_scores(fair),
        "calibration": _calibration(fair),
        "curves": _curves(fair, "sandstorm"),
        "stations": [{"station": name, **{key: one[key] for key in kept}} for name, one in stations.items()],
        "leaked": {
            "images": len(pairs) - len(fair),
            "accuracy_with_them": float(np.mean([one.label == likeliest(given) for one, given in pairs])),
        },
    }


def _scores(pairs: Sequence[tuple[Example, Probabilities]]) -> dict[str, Any]:
    truth, predicted = [one.label for one, _ in pairs], [likeliest(given) for _, given in pairs]
    classes = classes_among(truth, predicted)
    counts = tally(truth, predicted, [one.group_name for one, _ in pairs], classes)
    confusion = counts.sum(axis=0)
    scores, draws = scores_of(confusion), resampled(counts)
    return {
        **{name: float(scores[name]) for name in OVERALL},
        "intervals": {name: interval(draws[name], float(scores[name])) for name in OVERALL},
        "test_images": len(pairs),
        "test_groups": len(counts),
        "classes": classes,
        "confusion": confusion.tolist(),
        "per_class": {
            key: {
                **{name: float(scores[name][row]) for name in BY_CLASS},
                "intervals": {name: interval(draws[name][:, row], scores[name][row]) for name in BY_CLASS},
                "images": int(confusion[row].sum()),
            }
            for row, key in enumerate(classes)
        },
    }


def _calibration(pairs: Sequence[tuple[Example, Probabilities]]) -> dict[str, Any]:
    """`error` is the mean gap between confidence and accuracy, over bins of confidence."""
    confidence = np.array([max(given.values()) for _, given in pairs])
    is_right = np.array([one.label == likeliest(given) for one, given in pairs])
    of_truth = np.array([given.get(one.label, 0) for one, given in pairs])
    squares = np.array([sum(share**2 for share in given.values()) for _, given in pairs])
    numbers = np.minimum((confidence * CALIBRATION_BINS).astype(int), CALIBRATION_BINS - 1)
    bins = [
        {
            "from": float(number / CALIBRATION_BINS),
            "to": float((number + 1) / CALIBRATION_BINS),
            "confidence": float(confidence[numbers == number].mean()),
            "accuracy": float(is_right[numbers == number].mean()),
            "images": int((numbers == number).sum()),
        }
        for number in np.unique(numbers)
    ]
    return {
        "error": sum(abs(one["confidence"] - one["accuracy"]) * one["images"] for one in bins) / len(pairs),
        "brier": float((squares - 2 * of_truth + 1).mean()),
        "bins": bins,
    }


def _curves(pairs: Sequence[tuple[Example, Probabilities]], key: str) -> dict[str, Any] | None:
    truth = np.array([one.label == key for one, _ in pairs])
    if truth.all() or not truth.any():
        return None
    shares = np.array([given.get(key, 0) for _, given in pairs])
    false_alarms, hits, thresholds = metrics.roc_curve(truth, shares, drop_intermediate=False)
    # The first point stands for calling nothing a storm, and has no threshold or precision.
    shown = np.unique(np.linspace(1, len(hits) - 1, CURVE_POINTS).round().astype(int))
    caught, false = hits[shown] * truth.sum(), false_alarms[shown] * (~truth).sum()
    return {
        "roc_area": float(metrics.auc(false_alarms, hits)),
        "average_precision": float(metrics.average_precision_score(truth, shares)),
        "threshold": thresholds[shown].round(4).tolist(),
        "false_positive_rate": false_alarms[shown].round(4).tolist(),
        "recall": hits[shown].round(4).tolist(),
        "precision": (caught / (caught + false)).round(4).tolist(),
    }
