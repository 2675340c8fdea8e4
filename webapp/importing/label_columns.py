"""Which columns of a label file name the picture and its label, and what each row says."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import NamedTuple

from ml.errors import InputError
from ml.tasks import Task
from webapp.importing.folders import class_named, letters
from webapp.labeling.verdicts import ASIDES
from webapp.samples.models import Status

# The likeliest first.
PICTURE_HEADINGS = (
    *("path", "filepath", "imagepath", "image", "filename", "file", "imagename", "imagefile", "imageurl"),
    *("img", "picture", "photo", "url", "name"),
)
NOBODYS_LABEL = re.compile("pred|suggest|model|remark|note|comment")


class Row(NamedTuple):
    place: str
    cells: dict[str, str]


class Entry(NamedTuple):
    place: str
    picture: str
    sha256: str
    answers: list[str]  # As written.
    annotator: str
    exported_at: datetime | None


def names_a_picture(heading: str) -> bool:
    return _squash(heading) in (*PICTURE_HEADINGS, "sha256")


def verdict_named(text: str, task: Task) -> str:
    aside = letters(text).removeprefix("unusable")
    return class_named(text, task) or (aside if aside in ASIDES else "")


def interpret(rows: Sequence[Row], task: Task) -> tuple[str, list[Entry]]:
    """The heading of the labels, and the entries."""
    headings = list(dict.fromkeys(heading for row in rows for heading in row.cells))
    label, spelt = _label_heading(headings, rows, task), {_squash(heading): heading for heading in headings}

    def entry(row: Row) -> Entry:
        def cell(*names: str) -> str:
            return next((row.cells.get(spelt[name], "") for name in names if name in spelt), "")

        reason = cell("unusable") or (cell("reason") if verdict_named(cell("reason"), task) else "")
        # Two answers at once name no class, and so are refused.
        answer = " and ".join(filter(None, [row.cells.get(label, ""), reason]))
        unsettled = {
            Status.DISPUTED.value: cell("opinions").split(),
            Status.LATER.value: [Status.LATER.value],
        }
        answers = [answer] if answer else unsettled.get(cell("status").lower(), [])
        return Entry(
            row.place,
            cell(*PICTURE_HEADINGS),
            cell("sha256"),
            answers,
            cell("annotator"),
            _time(cell("exportedat")),
        )

    entries = list(map(entry, rows))
    if not label and not any(one.answers for one in entries):
        raise InputError(
            f"No column holds this dataset's classes: {', '.join(task.class_keys)}. "
            f"The columns are: {', '.join(headings)}. If one is meant, call it 'label'."
        )
    return label, entries


def _label_heading(headings: Sequence[str], rows: Sequence[Row], task: Task) -> str:
    """Label Studio calls the column whatever its project did, so failing a usual name the cells decide."""
    by_name = [heading for heading in headings if _squash(heading) in ("class", "category", task.key)]
    fitting = [heading for heading in headings if _squash(heading) == "label"] or by_name
    fitting = fitting or [heading for heading in headings if _holds_classes(heading, rows, task)]
    if len(fitting) > 1:
        raise InputError(
            f"The columns {' and '.join(map(repr, fitting))} both hold classes. Call the right one 'label'."
        )
    return fitting[0] if fitting else ""


def _holds_classes(heading: str, rows: Sequence[Row], task: Task) -> bool:
    if names_a_picture(heading) or NOBODYS_LABEL.search(heading.lower()):
        return False
    cells = Counter(cell for row in rows if (cell := row.cells.get(heading)))
    return 2 * sum(count for cell, count in cells.items() if class_named(cell, task)) > cells.total()


def _squash(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.lower())


def _time(text: str) -> datetime | None:
    with suppress(ValueError):
        return datetime.fromisoformat(text).replace(tzinfo=UTC)
    return None
