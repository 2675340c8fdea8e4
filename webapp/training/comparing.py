"""Two versions on the test pictures that both were scored on."""

from typing import Any

from ml.errors import InputError
from ml.training.scores import difference
from webapp.samples.models import day_of
from webapp.training.models import ModelVersion, Prediction, SnapshotItem, Split


def compare(first: ModelVersion, second: ModelVersion) -> dict[str, Any]:
    """Pictures are matched by content. One whose label changed in between has the later label."""
    if first.task != second.task or first == second:
        raise InputError("Choose two different models for the same task.")
    earlier, later = sorted((first, second), key=lambda version: version.pk)
    tested = {version: _tested(version) for version in (first, second)}
    shared = sorted(tested[earlier].keys() & tested[later].keys())
    if not shared:
        raise InputError(f"{first} and {second} have no test picture in common.")
    items = SnapshotItem.objects.filter(snapshot=later.snapshot_id or 0, split=Split.TEST)
    known_groups = dict(items.values_list("sample", "group"))
    samples = [tested[later][name].sample for name in shared]
    groups = [known_groups[one.pk] or day_of(one.station_id, one.clock, one.sha256) for one in samples]
    truth = [tested[later][name].truth for name in shared]
    labels = [[tested[version][name].label for name in shared] for version in (first, second)]

    def only_right(winner: ModelVersion, loser: ModelVersion) -> list[int]:
        pairs = zip(shared, truth, strict=True)
        return [
            tested[loser][name].pk
            for name, label in pairs
            if tested[winner][name].label == label != tested[loser][name].label
        ]

    return {
        "first": first.pk,
        "second": second.pk,
        "test_images": len(shared),
        "scores": difference(truth, labels[0], labels[1], groups),
        # The ids of the mistaken predictions.
        "only_first_wrong": only_right(second, first),
        "only_second_wrong": only_right(first, second),
    }


def _tested(version: ModelVersion) -> dict[str, Prediction]:
    predictions = version.predictions.filter(is_test=True).select_related("sample").defer("attention")
    return {one.sample.sha256: one for one in predictions}
