"""Reading a file of labels into rows: CSV, or Label Studio's JSON or JSON-MIN."""

import csv
import json
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from ml.errors import InputError
from webapp.core.csv_files import open_sheet
from webapp.importing.label_columns import Row, names_a_picture
from webapp.importing.picture_names import ANY_EXTENSION
from webapp.samples.models import Status

SWALLOWED_ROW = re.compile(rf"\n.*{ANY_EXTENSION}\b", re.IGNORECASE)


def read_rows(content: bytes) -> list[Row]:
    is_json = re.match(rb"(\xef\xbb\xbf)?\s*(\[\s*[{\]]|\{)", content)
    try:
        return list(_json_rows(content) if is_json else _csv_rows(content))
    except csv.Error as error:
        raise InputError(f"This is not a CSV file: {error}.") from None


def _csv_rows(content: bytes) -> Iterator[Row]:
    def is_header(cells: list[str]) -> bool:
        return sum(map(bool, cells)) > 1 and any(map(names_a_picture, cells))

    sheet = open_sheet(content, is_header, "a picture (path, file or image) and its label")
    named = [heading.lower() for heading in sheet.headings if heading]
    if repeated := [heading for heading in named if named.count(heading) > 1]:
        raise InputError(f"Two columns are called {repeated[0]!r}. Rename or remove one.")
    reader = csv.reader(sheet.body, delimiter=sheet.delimiter, skipinitialspace=True, strict=True)
    for cells in reader:
        place, cells = f"Line {sheet.first_line + reader.line_num - 1}", [cell.strip() for cell in cells]
        if any(map(SWALLOWED_ROW.search, cells)):
            raise InputError(f"{place} closes a quote that has swallowed other rows. Remove the stray quote.")
        if any(cells[len(sheet.headings) :]):
            raise InputError(
                f"{place} has more cells than headings. A name with a {sheet.delimiter!r} needs quotes."
            )
        if any(cells) and cells != sheet.headings:
            yield Row(place, dict(zip(sheet.headings, cells, strict=False)))


def _json_rows(content: bytes) -> Iterator[Row]:
    try:
        document = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise InputError(f"This is not valid JSON: {error}.") from None
    try:
        for number, item in enumerate([document] if isinstance(document, dict) else document, 1):
            for cells in _annotations(item) if "data" in item else [_as_text(item)]:
                yield Row(f"Item {number}", cells)
    except AttributeError, KeyError, TypeError:
        raise InputError("This JSON is not laid out like an export from Label Studio.") from None


def _annotations(task: dict[str, Any]) -> Iterator[dict[str, str]]:
    """A row for each, with a column for each question, as in JSON-MIN. Predictions are not read."""
    # The task's other data may hold anything, such as an older label.
    data = {key: text for key, text in _as_text(task["data"]).items() if names_a_picture(key)}
    data = data or {"image": next(iter(_as_text(task["data"]).values()), "")}
    for annotation in task.get("annotations") or [{"result": []}]:
        if annotation.get("was_cancelled"):
            yield data | {"status": Status.LATER.value}
            continue
        choices: dict[str, list[str]] = defaultdict(list)
        for result in annotation["result"]:
            if chosen := result.get("value", {}).get("choices"):
                choices[str(result["from_name"])] += chosen
        answers = {question: " and ".join(chosen) for question, chosen in choices.items()}
        yield answers | data | _as_text({"annotator": annotation.get("completed_by")})


def _as_text(item: dict[str, Any]) -> dict[str, str]:
    return {
        key: value if isinstance(value, str) else json.dumps(value)
        for key, value in item.items()
        if value is not None
    }
