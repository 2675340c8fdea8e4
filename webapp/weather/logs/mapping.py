"""What a user says about a log. Whatever it leaves out is taken from the file."""

import json
import re
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from ml.errors import InputError
from webapp.weather.units import TEMPERATURE, unit_named
from webapp.weather.variables import DUST, MEASURES, Variable
from webapp.weather.zones import zone_named

SETTLE = "Settle it in the mapping, as in"
DEW_POINT = "dew_point_c"
# A dew point is read only to derive the humidity.
NUMERIC = {**MEASURES, DEW_POINT: Variable("Dew point", "°C", (-100, 40), TEMPERATURE)}
TIME_ROLES = ("time", "date", "year", "month", "day", "day_of_year", "hour", "minute", "am_pm")
ROLES = {
    **{role: role.replace("_", " ").capitalize() for role in TIME_ROLES},
    "am_pm": "AM or PM",
    "station": "Station names",
    **{name: one.title for name, one in NUMERIC.items()},
    DUST: "Present weather",
}
DATE_ORDERS = {"dmy": "Day first", "mdy": "Month first", "ymd": "Year first"}
ENCODINGS = {
    "utf-8-sig": "UTF-8",
    "gb18030": "Chinese (GBK)",
    "utf-16": "UTF-16",
    "cp1252": "Western European",
    "cp1251": "Cyrillic",
    "cp1256": "Arabic",
}


@dataclass(frozen=True)
class Mapping:
    # By role: a heading, "#3" for the third column, or None to read none.
    columns: dict[str, str | None] = field(default_factory=dict)
    units: dict[str, str] = field(default_factory=dict)
    zone: str = ""
    date_order: str = ""
    missing: list[str] = field(default_factory=list)
    encoding: str = ""
    header_line: int = 0
    sheet: str = ""

    @classmethod
    def of(cls, given: Any) -> Self:
        """From what JSON gives."""
        empty = asdict(cls())
        if not isinstance(given, dict) or not given.keys() <= empty.keys():
            raise InputError(f"A mapping is a JSON object with any of: {', '.join(empty)}.")
        for key, value in given.items():
            if type(value) is not type(empty[key]):
                raise InputError(f"The mapping's {key} must be of the kind of {json.dumps(empty[key])}.")
        columns, units = given.get("columns", {}), given.get("units", {})
        _check("column", columns, ROLES)
        _check("unit", units, NUMERIC)
        _check("date_order", filter(None, [given.get("date_order")]), DATE_ORDERS)
        _check("encoding", filter(None, [given.get("encoding")]), ENCODINGS)
        zone_named(given.get("zone", ""))
        names = {
            name: unit_named(str(unit), NUMERIC[name].units) or str(unit) for name, unit in units.items()
        }
        for name, unit in names.items():
            _check(f"unit of {name}", [unit], NUMERIC[name].units)
        columns = {role: str(heading) if heading else None for role, heading in columns.items()}
        missing = list(map(str, given.get("missing", [])))
        return replace(cls(**given), columns=columns, units=names, missing=missing)

    @classmethod
    def parse(cls, text: str | bytes) -> Self:
        try:
            return cls.of(json.loads(text))
        except (ValueError, RecursionError) as error:
            raise InputError(f"The mapping is not JSON: {error}.") from None

    @classmethod
    def from_option(cls, text: str | None) -> Self | None:
        """A command takes the JSON itself, or its file."""
        if text is None:
            return None
        return cls.parse(text if text.lstrip().startswith("{") else Path(text).read_bytes())

    def as_json(self) -> dict[str, Any]:
        return {key: value for key, value in asdict(self).items() if value}


def how_to_settle(**example: Any) -> str:
    return f"{SETTLE} {json.dumps(example, ensure_ascii=False)}."


def for_the_form(message: str) -> str:
    """Without the examples in JSON, which the form makes needless."""
    return re.sub(rf" ?{SETTLE} {{.*?}}\.", "", message)


def _check(what: str, names: Any, known: dict[str, Any]) -> None:
    for name in names:
        if name not in known:
            raise InputError(f"The mapping's {what} cannot be {name!r}. Use one of: {', '.join(known)}.")
