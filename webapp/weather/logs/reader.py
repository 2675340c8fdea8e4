from dataclasses import dataclass
from typing import IO, Any
from zoneinfo import ZoneInfo

import pandas as pd

from ml.errors import InputError
from webapp.core.names import clean_name
from webapp.weather.logs.columns import Columns
from webapp.weather.logs.table import read_table
from webapp.weather.logs.times import parse_times
from webapp.weather.logs.values import parse_values
from webapp.weather.variables import VARIABLES

MAX_BYTES = 200_000_000


@dataclass(frozen=True)
class Log:
    # In file order: station, time_utc, and each variable or None.
    readings: list[dict[str, Any]]
    # By line: why a row, or one value of it, was left out.
    problems: dict[int, str]
    notes: list[str]


def read_log(file: IO[bytes], station: str, zone: ZoneInfo | None) -> Log:
    """`station` names the readings unless the log holds several; `zone` is for times that state none."""
    content = file.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise InputError(f"The log is larger than {MAX_BYTES // 1_000_000} MB. Split it.")
    columns, rows, problems = read_table(content)
    table = pd.DataFrame({"station": _stations(rows, columns, station)}, rows.index)
    time_text = _time_text(rows, columns)
    table["time_utc"] = parse_times(time_text, table["station"], ZoneInfo("UTC") if columns.is_utc else zone)
    for line, text in _by_line(time_text[table["time_utc"].isna()]):
        problems[line] = (
            f"{text!r} is not a date and time such as 2024-05-01 13:20, or daylight saving blurs it."
        )
    for line in table.index[table["station"] == ""]:
        problems[line] = "It names no station."
    table = table[table["time_utc"].notna() & (table["station"] != "")].reindex(columns=[*table, *VARIABLES])
    for name, column in columns.variables.items():
        cells = rows.loc[table.index, column.position]
        table[name], dropped = parse_values(cells, name, column)
        for line, text in _by_line(cells[dropped]):
            reason = f"{text!r} under {column.heading!r} is not a plausible value, and is left out."
            problems[line] = f"{problems.get(line, '')} {reason}".strip()
    table = table.dropna(subset=list(VARIABLES), how="all")
    if table.empty:
        first = f" Line {min(problems)}: {problems[min(problems)]}" if problems else ""
        raise InputError(f"The log holds no usable reading.{first}")
    return Log(_records(table), dict(sorted(problems.items())), _notes(columns))


def _by_line(cells: pd.Series) -> list[tuple[int, str]]:
    return list(zip(cells.index, cells, strict=True))


def _stations(rows: pd.DataFrame, columns: Columns, station: str) -> pd.Series | str:
    names = set() if columns.station is None else set(rows[columns.station]) - {""}
    if len(names) < 2:
        return station
    if any("\N{REPLACEMENT CHARACTER}" in name for name in names):
        raise InputError("The names of the stations cannot be read. Save the log as CSV in UTF-8.")
    return rows[columns.station].map({name: clean_name(name) for name in names} | {"": ""})


def _time_text(rows: pd.DataFrame, columns: Columns) -> pd.Series:
    parts = [rows[columns.time[part]] for part in ("date", "time") if part in columns.time]
    if len(parts) == 1 or parts[1].str.contains(r"\d{4}[-/.]|[-/.]\d{4}").any():
        return parts[-1]
    return (parts[0] + " " + parts[1]).where(parts[1] != "", "")


def _records(table: pd.DataFrame) -> list[dict[str, Any]]:
    columns = {name: table[name].astype(object).where(table[name].notna(), None) for name in VARIABLES}
    named = {"station": table["station"], "time_utc": table["time_utc"].dt.to_pydatetime(), **columns}
    return [dict(zip(named, row, strict=True)) for row in zip(*named.values(), strict=True)]


def _notes(columns: Columns) -> list[str]:
    notes = [
        f"{column.heading!r} was read as {VARIABLES[name].title.lower()} in {VARIABLES[name].unit}."
        for name, column in columns.variables.items()
        if column.unit is None and name != "humidity_pct"
    ]
    if columns.ignored:
        notes.append(f"These columns were not read: {', '.join(columns.ignored)}.")
    return notes
