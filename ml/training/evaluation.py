from collections.abc import Sequence
from typing import Any

from sklearn.metrics import accuracy_score, confusion_matrix, precision_recall_fscore_support

from ml.tasks import CLASSES


def evaluate(truth: Sequence[str], predicted: Sequence[str]) -> dict[str, Any]:
    """Scores ready for JSON. Weighted means weigh each class by its true count; confusion rows are truths."""
    classes = [key for key in CLASSES if key in {*truth, *predicted}]
    per_class = precision_recall_fscore_support(truth, predicted, labels=classes, zero_division=0)
    precision, recall, f1, _ = precision_recall_fscore_support(
        truth, predicted, average="weighted", zero_division=0
    )
    return {
        "accuracy": float(accuracy_score(truth, predicted)),
        "weighted_precision": float(precision),
        "weighted_recall": float(recall),
        "weighted_f1": float(f1),
        "test_images": len(truth),
        "classes": classes,
        "confusion": confusion_matrix(truth, predicted, labels=classes).tolist(),
        "per_class": {
            key: {"precision": float(p), "recall": float(r), "f1": float(f), "images": int(count)}
            for key, p, r, f, count in zip(classes, *per_class, strict=True)
        },
    }
