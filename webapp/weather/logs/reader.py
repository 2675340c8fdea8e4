from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import tzinfo
from typing import IO, Any

import pandas as pd

from ml.errors import InputError
from webapp.core.names import clean_name
from webapp.weather.blocks import Block
from webapp.weather.logs import times
from webapp.weather.logs.cells import harmless, read_cells
from webapp.weather.logs.finding import lay_out
from webapp.weather.logs.layout import Layout
from webapp.weather.logs.mapping import NUMERIC, TIME_ROLES, Mapping, how_to_settle
from webapp.weather.logs.measures import read_measures
from webapp.weather.logs.records import records
from webapp.weather.logs.tables import MAX_BYTES
from webapp.weather.variables import DUST, STORED
from webapp.weather.zones import zone_named

MAX_STATIONS = 2000
GARBLED = "\N{REPLACEMENT CHARACTER}"
NOT_UTF_8 = f"is not in UTF-8. Save it as CSV in UTF-8 if you can. {how_to_settle(encoding='gb18030')}"


@dataclass
class Log:
    layout: Layout
    # By line: station, time_utc without a zone, and the variables that it has.
    table: pd.DataFrame = field(default_factory=pd.DataFrame)
    units: dict[str, str] = field(default_factory=dict)
    zone: str = ""  # In which its times were read. Empty if each states its own.
    is_zone_its_own: bool = True
    # By line: why a row, or one value of it, was left out.
    problems: dict[int, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    @property
    def readings(self) -> list[dict[str, Any]]:
        """In file order, with every variable or None."""
        return records(self.table)

    def blocks(self) -> Iterator[tuple[str, Block]]:
        for name, rows in self.table.groupby("station", sort=False):
            # Of two rows for one time the later counts, whichever way the file runs.
            rows = rows[::-1] if times.is_newest_first(rows["time_utc"]) else rows
            columns = {one: rows[one].to_numpy() for one in STORED if one in rows}
            yield str(name), Block.merged(rows["time_utc"].to_numpy(), columns)


def content_of(file: IO[bytes]) -> bytes:
    return file.read(MAX_BYTES + 1)


def read_log(file: IO[bytes], station: str, zone: tzinfo | None, mapping: Mapping | None = None) -> Log:
    """`station` names the readings unless the log holds several; `zone` is for times that state none."""
    mapping = mapping or Mapping()
    return read_layout(lay_out(content_of(file), mapping), mapping, station, zone, lambda name: "")


def read_layout(
    layout: Layout, mapping: Mapping, station: str, zone: tzinfo | None, zone_of: Callable[[str], str]
) -> Log:
    """`zone_of` gives a station's own zone. All that is unclear is told at once."""
    _check_roles(layout)
    log, doubts = Log(layout, notes=list(layout.notes)), list[InputError]()
    witness = layout.format.witness and layout.find(layout.format.witness)
    cells, log.problems = read_cells(layout, layout.columns | ({"witness": witness} if witness else {}))
    if next(iter(cells.values())).empty:
        raise _nothing_usable(log)
    text = times.joined({role: cells[role] for role in TIME_ROLES if role in cells})
    table = pd.DataFrame({"station": _stations(cells.get("station"), station, log)}, text.index)
    try:
        # Stations in several zones leave open which one the log's clock keeps.
        own = set(filter(None, map(zone_of, {station, *table["station"].unique()})))
        usual = zone_named(own.pop()) if len(own) == 1 else None
        table["time_utc"] = _times(log, text, table["station"], cells.get("witness"), mapping, (zone, usual))
        rows = text.index[table["time_utc"].notna()]
    except InputError as error:
        doubts, rows = [error], text.index[text.str.contains(r"\d")]
    strays = harmless(layout, sorted([*text.index.difference(rows), *log.problems]))
    cells = {role: one.loc[rows] for role, one in cells.items()}
    measures = read_measures(cells, layout, mapping)
    if doubts := doubts + list(map(InputError, measures.questions)):
        raise doubts[0] if len(doubts) == 1 else InputError(" ".join(map(str, doubts)))
    for line, one in _by_line(text[table["time_utc"].isna()]):
        log.problems[line] = (
            f"{one[:80]!r} is not a date and time such as 2024-05-01 13:20, or daylight saving blurs it."
        )
    log.problems |= dict.fromkeys(table.index[table["station"] == ""], "It names no station.")
    for name, dropped in measures.dropped.items():
        for line, one in _by_line(cells[name][dropped]):
            reason = f"{one[:80]!r} under {layout.columns[name].heading!r} is not a plausible value"
            log.problems[line] = f"{log.problems.get(line, '')} {reason}, and is left out.".strip()
    log.problems = {line: log.problems[line] for line in sorted(log.problems.keys() - strays)}
    table = table.loc[rows].assign(**measures.columns)
    log.table = table[table["station"] != ""].dropna(subset=list(measures.columns), how="all")
    log.units, log.notes = measures.units, log.notes + measures.notes
    if log.table.empty:
        raise _nothing_usable(log)
    log.notes += _notes(log)
    return log


def _times(
    log: Log,
    text: pd.Series,
    stations: pd.Series,
    reports: pd.Series | None,
    mapping: Mapping,
    zones: tuple[tzinfo | None, tzinfo | None],
) -> pd.Series:
    """`zones` are the import's and the station's. It notes in `log` which zone was used."""
    layout, (given, usual) = log.layout, zones
    written = times.read_times(text, mapping.date_order or layout.date_order)
    if written.is_utc[written.clocks.notna()].all():
        return written.clocks
    own = _own_zone(layout, mapping, written, reports, given)
    zone = own or given or usual
    result = times.in_utc(written, stations, zone, layout.format.is_standard_time and not own)
    if layout.abbreviation and zone and not own:
        times.check_abbreviation(layout.abbreviation, result, zone)
    # A later correction of the zone can move only what was read plainly in it.
    log.zone, log.is_zone_its_own = (
        str(zone),
        bool(own or layout.format.is_standard_time or written.is_utc.any()),
    )
    return result


def _nothing_usable(log: Log) -> InputError:
    first = [f"Line {line}: {reason}" for line, reason in log.problems.items()][:1]
    return InputError(" ".join(["The log holds no usable reading.", *first, *log.notes]))


def _by_line(cells: pd.Series) -> Iterator[tuple[int, str]]:
    return zip(cells.index, cells, strict=True)


def _check_roles(layout: Layout) -> None:
    roles, seen = layout.columns.keys(), f"The columns are: {', '.join(layout.references)[:1500]}."
    lacking = "the time" if not roles & {*TIME_ROLES} else "" if roles & {*NUMERIC, DUST} else "any weather"
    if lacking and GARBLED in "".join(layout.headings):
        raise InputError(f"The row of headings {NOT_UTF_8}")
    if lacking:
        example = {"time": layout.references[0], "temperature_c": layout.references[-1]}
        raise InputError(f"No column is known to hold {lacking}. {seen} {how_to_settle(columns=example)}")
    if layout.questions:
        raise InputError(" ".join([*layout.questions, seen]))


def _stations(column: pd.Series | None, station: str, log: Log) -> pd.Series | str:
    names = set() if column is None else set(column.unique()) - {""}
    if column is None or len(names) < 2:
        log.notes += [
            f"The log names the station {one!r}, and is filed under {station!r}." for one in names - {station}
        ]
        return station
    if len(names) > MAX_STATIONS:
        raise InputError(f"The log names more than {MAX_STATIONS:,} stations. Split it.")
    if any(GARBLED in name for name in names):
        raise InputError(f"A station's name {NOT_UTF_8}")
    return column.map({name: clean_name(name) for name in names} | {"": ""})


def _own_zone(
    layout: Layout, mapping: Mapping, written: times.Written, reports: pd.Series | None, given: tzinfo | None
) -> tzinfo | None:
    """The zone that the mapping, the file or its format gives."""
    if stated := zone_named(mapping.zone or layout.zone):
        return stated
    witnessed = None if reports is None else times.witnessed_zone(written.clocks, reports)
    if witnessed or not layout.format.is_zone_chosen_at_download:
        return witnessed or zone_named(layout.format.zone)
    if reports is not None and reports.str.contains(r"\d{6}Z").any() and not given:
        raise times.ZoneNeeded
    return None if given else zone_named(layout.format.zone)


def _notes(log: Log) -> list[str]:
    layout, read = log.layout, {one.position for one in log.layout.columns.values()}
    unread = [one for position, one in enumerate(layout.headings) if one and position not in read]
    repeats = int(log.table.duplicated(["station", "time_utc"]).sum())
    notes = [
        (title := layout.format.title or layout.table.title) and f"It was read as {title}.",
        log.zone and f"Its times were read in {log.zone}.",
        repeats and f"Rows that repeat an earlier time, and are merged with it: {repeats:,}.",
        unread and not title and f"These columns were not read: {', '.join(unread)}.",
    ]
    return [one for one in notes if isinstance(one, str) and one]
