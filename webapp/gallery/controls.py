"""The gallery's tabs and filter fields, as plain values: Django's widgets would double the page's time."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, tzinfo
from typing import Any, NamedTuple
from urllib.parse import urlencode

from django.db.models import Exists, OuterRef

from ml.networks.catalog import NETWORKS
from webapp.accounts.models import User
from webapp.samples.models import Dataset, Status
from webapp.samples.tallies import Counts
from webapp.training.models import ModelVersion
from webapp.weather.models import Station
from webapp.weather.variables import VARIABLES

TAB_FILTERS = ("label", "status", "reason", "unlabelled")


class Tab(NamedTuple):
    key: str | None
    size: int
    query: str
    is_current: bool


def tabs(counts: Counts, asked: Mapping[str, str]) -> Iterator[Tab]:
    current = {name: value for name, value in asked.items() if name in TAB_FILTERS}
    others = {name: value for name, value in asked.items() if name not in TAB_FILTERS}

    def tab(key: str | None, size: int, **filters: str) -> Tab:
        return Tab(key, size, urlencode(filters | others), filters == current)

    yield tab(None, counts.total)
    yield from (tab(key, size, label=key) for key, size in counts.labels.items())
    for status, size in counts.statuses.items():
        if status == Status.OPEN or (size and status != Status.LABELLED):
            yield tab("" if status == Status.OPEN else status, size, status=status)


def fields(
    dataset: Dataset,
    stations: Sequence[Station],
    asked: Mapping[str, str],
    times: Mapping[str, datetime],
    zone: tzinfo,
) -> dict[str, Any]:
    labellers = User.objects.filter(Exists(dataset.samples.filter(labeller=OuterRef("pk"))))
    models = ModelVersion.objects.filter(task=dataset.task).values_list("pk", "card__network")
    selects = {
        ("station", "Station"): [(station.name, station.name) for station in stations],
        ("labeller", "Labelled by"): [(name, name) for name in labellers.values_list("username", flat=True)],
        ("disagrees_with", "Label differs from"): [
            (str(pk), f"{NETWORKS[key].title} #{pk}") for pk, key in models
        ],
    }
    return {
        "kept": [(name, asked[name]) for name in TAB_FILTERS if name in asked],
        "selects": [(name, title, options, asked.get(name)) for (name, title), options in selects.items()],
        "times": [
            (name, title, f"{times[name].astimezone(zone):%Y-%m-%dT%H:%M}" if name in times else "")
            for name, title in (("since", "From"), ("until", "Until"))
        ],
        "ranges": [
            (
                key,
                f"{variable.title}, {variable.unit}",
                asked.get(f"{key}_min", ""),
                asked.get(f"{key}_max", ""),
            )
            for key, variable in VARIABLES.items()
        ],
    }
