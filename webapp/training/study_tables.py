"""A study's results as tables of text, for its page and its command."""

from collections.abc import Callable
from typing import Any, NamedTuple

from webapp.training.models import Study


class Column(NamedTuple):
    name: str
    title: str
    show: Callable[[float], str]


class TextTable(NamedTuple):
    title: str
    headings: list[str]
    # The title, the cells and the note of each row.
    rows: list[tuple[str, list[str], str]]


ACCURACY = Column("accuracy", "Accuracy", "{:.2%}".format)
COLUMNS = {
    "mmfn": [ACCURACY],
    "macnn": [
        Column("weighted_f1", "F1", "{:.3f}".format),
        Column("weighted_precision", "Precision", "{:.3f}".format),
        Column("weighted_recall", "Recall", "{:.3f}".format),
        Column("parameters", "Parameters", "{:,}".format),
        Column("frame_seconds", "Time a frame", lambda seconds: f"{1000 * seconds:,.0f} ms"),
    ],
}


def text_tables(study: Study) -> list[TextTable]:
    first, *rest = COLUMNS[study.paper]
    has_leaks = study.snapshot.leaks.exists()
    headings = [first.title, "95% interval", *["Accuracy with leaked"] * has_leaks, "Paper"]
    headings += [heading for column in rest for heading in (column.title, "Paper")]

    def cells(row: dict[str, Any]) -> list[str]:
        here, published = row["measured"] or {}, row["published"]
        interval = " to ".join(map(first.show, here["intervals"][first.name])) if here else ""
        with_leaked = ACCURACY.show(here["leaked"]["accuracy_with_them"]) if here else ""
        shown = [_cell(first, here), interval, *[with_leaked] * has_leaks, _cell(first, published)]
        return shown + [_cell(column, values) for column in rest for values in (here, published)]

    return [
        TextTable(
            table["title"], headings, [(row["title"], cells(row), row["note"]) for row in table["rows"]]
        )
        for table in study.results["tables"]
    ]


def caveats(study: Study) -> list[str]:
    notes = [
        f"The paper's figures are for its own data, {study.source.dataset}. On other data, compare the "
        "order of the rows, not the figures."
    ]
    if study.results["preset"] == "quick":
        smaller = ", and MA-CNN is a quarter as wide, at 64 pixels" if study.paper == "macnn" else ""
        notes.append(f"This is the quick preset: pretrained networks are frozen{smaller}.")
    if study.paper == "mmfn" and not study.results["weather"]:
        notes.append(
            "These pictures have no usable weather, so rows with and without it differ only by chance."
        )
    return notes


def _cell(column: Column, values: dict[str, Any]) -> str:
    return column.show(values[column.name]) if column.name in values else ""
