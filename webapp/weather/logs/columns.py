"""What each heading of a log means."""

import re
import unicodedata
from dataclasses import dataclass, field
from typing import NamedTuple

from ml.errors import InputError
from webapp.weather.variables import VARIABLES, Unit

TIME_HEADING = re.compile(r"(date|time|datetime|timestamp|observationtime|obstime)(utc|gmt|z|local)?")
STATION_HEADINGS = ("station", "stationname", "stationid")


class Column(NamedTuple):
    position: int
    heading: str
    unit: Unit | None  # None if the heading states none.


@dataclass
class Columns:
    time: dict[str, int] = field(default_factory=dict)
    is_utc: bool = False
    station: int | None = None
    variables: dict[str, Column] = field(default_factory=dict)
    ignored: list[str] = field(default_factory=list)

    @property
    def width(self) -> int:
        """How many cells a row needs to reach every column that is read."""
        return 1 + max(
            *self.time.values(), self.station or 0, *(one.position for one in self.variables.values())
        )


def squash(heading: str) -> str:
    """'Temp (℃)', 'temp_c' and 'TEMP [°C]' all become 'tempc'."""
    return re.sub(r"[^a-z0-9]", "", unicodedata.normalize("NFKC", heading.replace("º", "")).lower())


def is_header(cells: list[str]) -> bool:
    return any(TIME_HEADING.fullmatch(squash(cell)) for cell in cells) and any(map(variable_named, cells))


def is_units_row(cells: list[str]) -> bool:
    return any(cells) and not any(re.match(r"[-+]?\d", cell) for cell in cells)


def with_unit(heading: str, unit: str) -> str:
    """A heading joined to what stands under it in a row of units."""
    found = variable_named(heading)
    takes_unit = (found and not found[1]) or TIME_HEADING.fullmatch(squash(heading + unit))
    return f"{heading} ({unit})" if unit and takes_unit else heading


def interpret(headings: list[str]) -> Columns:
    columns = Columns()
    for position, heading in enumerate(headings):
        if time := TIME_HEADING.fullmatch(squash(heading)):
            part = "date" if time[1] == "date" else "time"
            if part in columns.time:
                raise _both(headings[columns.time[part]], heading, part)
            columns.time[part] = position
            columns.is_utc |= time[2] in ("utc", "gmt", "z")
        elif squash(heading) in STATION_HEADINGS and columns.station is None:
            columns.station = position
        elif found := variable_named(heading):
            name, unit = found
            if name in columns.variables:
                raise _both(columns.variables[name].heading, heading, VARIABLES[name].title.lower())
            columns.variables[name] = Column(position, heading, unit)
        elif heading:
            columns.ignored.append(heading)
    return columns


def variable_named(heading: str) -> tuple[str, Unit | None] | None:
    squashed = squash(heading)
    for name, variable in VARIABLES.items():
        for spelling in variable.names:
            unit = squashed.removeprefix(spelling)
            if squashed.startswith(spelling) and (not unit or unit in variable.units):
                return name, variable.units.get(unit)
    return None


def _both(first: str, second: str, meaning: str) -> InputError:
    return InputError(
        f"The columns {first!r} and {second!r} both look like the {meaning}. Remove or rename one."
    )
