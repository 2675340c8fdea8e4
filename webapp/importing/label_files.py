"""Reading labels from CSV, and from Label Studio's JSON, JSON-MIN and CSV."""

import csv
import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from ml.errors import InputError
from ml.tasks import Task
from webapp.core.csv_files import open_sheet
from webapp.importing.folders import class_named, letters
from webapp.labeling.verdicts import ASIDES
from webapp.samples.models import Status

# In letters only, the likeliest first.
PICTURE_HEADINGS = (
    *("path", "filepath", "imagepath", "image", "filename", "file", "imagename", "imagefile", "imageurl"),
    *("img", "picture", "photo", "url", "name"),
)
HASH_HEADING = "sha"


class Entry(NamedTuple):
    """All that one row or task says about one picture. `answers` are as written, each with who gave it."""

    place: str
    picture: str
    sha256: str
    answers: list[tuple[str, str]]


def verdict_named(text: str, task: Task) -> str:
    aside = letters(text).removeprefix("unusable")
    return class_named(text, task) or (aside if aside in ASIDES else "")


def read_entries(content: bytes, task: Task) -> list[Entry]:
    if not re.match(rb"(\xef\xbb\xbf)?\s*(\[\s*[{\]]|\{)", content):
        try:
            return _from_rows(_csv_rows(content), task)
        except csv.Error as error:
            raise InputError(f"This is not a CSV file: {error}.") from None
    try:
        document = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise InputError(f"This is not valid JSON: {error}.") from None
    try:
        items = {
            f"Item {number}": item
            for number, item in enumerate([document] if isinstance(document, dict) else document, 1)
        }
        if any("data" in item for item in items.values()):
            return [_from_task(place, item, task) for place, item in items.items()]
        return _from_rows({place: _cells(item) for place, item in items.items()}, task)
    except (AttributeError, KeyError, TypeError):
        raise InputError("This JSON is not laid out like an export from Label Studio.") from None


def _csv_rows(content: bytes) -> dict[str, dict[str, str]]:
    def is_header(cells: list[str]) -> bool:
        return sum(map(bool, cells)) > 1 and any(
            letters(cell) in (*PICTURE_HEADINGS, HASH_HEADING) for cell in cells
        )

    sheet = open_sheet(content, is_header, "a picture (path, file or image) and its label")
    named = [heading.lower() for heading in sheet.headings if heading]
    if repeated := [heading for heading in named if named.count(heading) > 1]:
        raise InputError(f"Two columns are called {repeated[0]!r}. Rename or remove one.")
    # Strict, or a stray quote would silently swallow the rows after it.
    reader = csv.reader(sheet.body, delimiter=sheet.delimiter, skipinitialspace=True, strict=True)
    rows = {}
    for cells in reader:
        place, cells = f"Line {sheet.first_line + reader.line_num - 1}", [cell.strip() for cell in cells]
        if any(cells[len(sheet.headings) :]):
            raise InputError(
                f"{place} has more cells than headings. A name with a {sheet.delimiter!r} needs quotes."
            )
        if any(cells) and cells != sheet.headings:
            rows[place] = dict(zip(sheet.headings, cells, strict=False))
    return rows


def _cells(item: dict[str, Any]) -> dict[str, str]:
    return {
        key: value if isinstance(value, str) else json.dumps(value)
        for key, value in item.items()
        if value is not None
    }


def _from_rows(rows: dict[str, dict[str, str]], task: Task) -> list[Entry]:
    if not rows:
        return []
    headings = list(dict.fromkeys(heading for row in rows.values() for heading in row))
    picture, label = _heading(headings, PICTURE_HEADINGS), _label_heading(headings, list(rows.values()), task)
    sha256, who, status, reason, opinions = (
        _heading(headings, [name]) for name in (HASH_HEADING, "annotator", "status", "reason", "opinions")
    )

    def answers(row: dict[Any, str]) -> list[tuple[str, str]]:
        if row.get(label):
            return [(row[label], row.get(who, ""))]
        # How our own CSV tells of a picture that has no settled class.
        others = {
            Status.DISPUTED: row.get(opinions, ""),
            Status.UNUSABLE: row.get(reason, ""),
            Status.LATER: Status.LATER,
        }
        said = {key.value: str(text) for key, text in others.items()}.get(row.get(status, "").lower(), "")
        return [(one, "") for one in said.split()]

    return [
        Entry(place, row.get(picture or "", ""), row.get(sha256 or "", ""), answers(row))
        for place, row in rows.items()
    ]


def _heading(headings: Sequence[str], names: Sequence[str]) -> str | None:
    return next((heading for name in names for heading in headings if letters(heading) == name), None)


def _label_heading(headings: Sequence[str], rows: Sequence[dict[str, str]], task: Task) -> str:
    """Label Studio calls the column whatever its project did, so the cells decide."""
    exact = [heading for heading in headings if heading.lower() == "label"]
    fitting = exact or [
        heading
        for heading in headings
        if any(class_named(cell, task) for cell in {row.get(heading, "") for row in rows})
    ]
    if len(fitting) > 1:
        raise InputError(
            f"The columns {' and '.join(map(repr, fitting))} both hold classes. Call the right one 'label'."
        )
    if not fitting:
        raise InputError(
            f"No column holds this dataset's classes: {', '.join(task.class_keys)}. "
            f"The columns are: {', '.join(headings)}."
        )
    return fitting[0]


def _from_task(place: str, item: dict[str, Any], task: Task) -> Entry:
    """Predictions and drafts are nobody's labels, and are passed over."""
    data = _cells(item["data"])
    answers = [
        (answer, str(annotation.get("completed_by") or ""))
        for annotation in item.get("annotations") or []
        for answer in _answers(annotation, task)
    ]
    picture = data.get(_heading(list(data), PICTURE_HEADINGS) or "") or next(iter(data.values()), "")
    return Entry(place, picture, data.get("sha256", ""), answers)


def _answers(annotation: dict[str, Any], task: Task) -> Iterator[str]:
    if annotation.get("was_cancelled"):
        yield Status.LATER.value
        return
    choices = [
        str(choice)
        for result in annotation["result"]
        for choice in result.get("value", {}).get("choices", [])
    ]
    # A project may ask other questions too. Several classes at once name no class, and so are refused.
    if chosen := [choice for choice in choices if verdict_named(choice, task)] or choices:
        yield " and ".join(chosen)
