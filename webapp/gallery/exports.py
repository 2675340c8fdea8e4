"""Labels as CSV, as Label Studio's JSON, and as class folders in a zip. Each is streamed as it is read."""

import json
import re
import zipfile
from collections.abc import Callable, Iterator
from datetime import datetime
from itertools import batched
from pathlib import PurePosixPath
from typing import Any, NamedTuple
from urllib.parse import quote

from django.db.models import QuerySet
from django.utils import timezone

from ml.errors import InputError
from webapp.accounts.models import User
from webapp.core.csv_files import as_text, csv_bytes, heading_row
from webapp.core.storage import stored_path
from webapp.labeling import labels, verdicts
from webapp.samples.filters import SampleFilter
from webapp.samples.models import Dataset, Sample, Status, image_name
from webapp.weather.models import Station
from webapp.weather.variables import VARIABLES

ROWS_PER_CHUNK = 2000
COLUMNS = (
    *("pk", "status", "label", "reason", "path", "labeller", "split", "station", "captured_at", "sha256"),
    "own_weather",
    *(f"reading__{name}" for name in VARIABLES),
)
HEADINGS = (
    *("path", "label", "status", "reason", "opinions", "labeller", "split", "station", "time_utc"),
    *(*VARIABLES, "sha256", "exported_at"),
)


class Row(NamedTuple):
    path: str
    status: str
    verdicts: list[str]  # Several if disputed, and none if unlabelled.
    labeller: str
    split: str
    station: str
    time_utc: str
    weather: list[float | None]
    sha256: str
    exported_at: str


def chosen(dataset: Dataset, query: Any) -> QuerySet[Sample]:
    """What the gallery's filters in `query` match. Unlabelled pictures come only if they are asked for."""
    filters = SampleFilter(query, Sample.objects.filter(dataset=dataset))
    samples, keys = filters.matching(), dataset.class_keys
    if filters.form.cleaned_data["label"] not in ("", *keys):
        raise InputError(f"label: use one of {', '.join(keys)}.")
    if filters.form.cleaned_data["status"] or filters.form.cleaned_data["unlabelled"]:
        return samples
    return samples.filter(status__in=set(Status.values) - {Status.OPEN})


def as_csv(dataset: Dataset, samples: QuerySet[Sample]) -> Iterator[bytes]:
    yield heading_row(HEADINGS)
    yield from (csv_bytes(map(_cells, rows)) for rows in _chunks(samples))


def as_label_studio(dataset: Dataset, samples: QuerySet[Sample]) -> Iterator[bytes]:
    yield b"["
    for number, rows in enumerate(_chunks(samples)):
        tasks = ",\n".join(json.dumps(_task(row, dataset.task), ensure_ascii=False) for row in rows)
        yield (",\n" * bool(number) + tasks).encode()
    yield b"]\n"


def as_zip(dataset: Dataset, samples: QuerySet[Sample]) -> Iterator[bytes]:
    """Only settled classes have a folder. labels.csv ties each file to its original path."""
    pipe, taken = _Pipe(), set[str]()
    listing = [heading_row(("file", *HEADINGS))]
    with zipfile.ZipFile(pipe, "w", strict_timestamps=False) as archive:  # type: ignore[call-overload]
        for rows in _chunks(samples.filter(status=Status.LABELLED)):
            for row in rows:
                name = _name_in_zip(row, taken)
                try:
                    archive.write(stored_path(image_name(row.sha256)), name)
                except FileNotFoundError:
                    name = "(missing from the data folder)"
                listing.append(csv_bytes([(name, *_cells(row))]))
                yield pipe.drain()
        archive.writestr("labels.csv", b"".join(listing), zipfile.ZIP_DEFLATED)
    yield pipe.drain()


class Format(NamedTuple):
    title: str
    extension: str
    content_type: str
    write: Callable[[Dataset, QuerySet[Sample]], Iterator[bytes]]
    rows_per_part: int = ROWS_PER_CHUNK


FORMATS = {
    "csv": Format("CSV", ".csv", "text/csv; charset=utf-8", as_csv),
    "zip": Format("Class folders (zip)", ".zip", "application/zip", as_zip, 1),
    "label-studio": Format("Label Studio JSON", ".json", "application/json", as_label_studio),
}


class _Pipe:
    """It cannot seek, which tells zipfile to write each part once."""

    def __init__(self) -> None:
        self.parts: list[bytes] = []

    def write(self, part: bytes) -> int:
        self.parts.append(part)
        return len(part)

    def flush(self) -> None: ...

    def drain(self) -> bytes:
        parts, self.parts = self.parts, []
        return b"".join(parts)


def _chunks(samples: QuerySet[Sample]) -> Iterator[list[Row]]:
    people = dict(User.objects.values_list("pk", "username"))
    stations, now = dict(Station.objects.values_list("pk", "name")), _iso(timezone.now())
    found = samples.order_by("pk").values_list(*COLUMNS).iterator()
    for chunk in batched(found, ROWS_PER_CHUNK):
        past = labels.histories([pk for pk, status, *_ in chunk if status == Status.DISPUTED])
        yield [
            Row(
                path,
                status,
                list(dict.fromkeys(one.label for one in verdicts.opinions(past[pk])))
                if status == Status.DISPUTED
                else [label or reason or status] * (status != Status.OPEN),
                people.get(who, ""),
                split,
                stations.get(station, ""),
                _iso(time),
                list(map(own.get, VARIABLES)) if own else weather,
                sha256,
                now,
            )
            for pk, status, label, reason, path, who, split, station, time, sha256, own, *weather in chunk
        ]


def _iso(time: datetime | None) -> str:
    return time.isoformat().replace("+00:00", "Z") if time else ""


def _cells(row: Row) -> tuple[object, ...]:
    said = " ".join(row.verdicts)
    label, reason, opinions = (
        said * (row.status == one) for one in (Status.LABELLED, Status.UNUSABLE, Status.DISPUTED)
    )
    return (
        *(as_text(row.path), label, row.status, reason, opinions, as_text(row.labeller), row.split),
        *(as_text(row.station), row.time_utc, *row.weather, row.sha256, row.exported_at),
    )


def _task(row: Row, task: str) -> dict[str, Any]:
    image = f"/data/local-files/?d={quote(row.path)}"
    data = {"image": image, "sha256": row.sha256, "station": row.station, "time_utc": row.time_utc}
    return {"data": data, "annotations": [_annotation(verdict, task) for verdict in row.verdicts]}


def _annotation(verdict: str, task: str) -> dict[str, Any]:
    if verdict == Status.LATER:
        return {"result": [], "was_cancelled": True}
    question = "unusable" if verdict in verdicts.REASONS else task
    return {
        "result": [
            {"from_name": question, "to_name": "image", "type": "choices", "value": {"choices": [verdict]}}
        ]
    }


def _name_in_zip(row: Row, taken: set[str]) -> str:
    """A name that every system can unpack, and that no other file in the zip has in any case."""
    file = PurePosixPath(re.sub(r'[\\:*?"<>|]', "_", row.path.rpartition("/")[2]).strip(". ") or row.sha256)
    folder = PurePosixPath(row.split, row.verdicts[0])
    name = str(folder / file)
    if name.casefold() in taken:
        name = str(folder / f"{file.stem}-{row.sha256[:12]}{file.suffix}")
    taken.add(name.casefold())
    return name
