"""A log's table as one record a reading, with every variable or None."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from webapp.weather.variables import DUST, STORED

COLUMNS = ["station", "time_utc", *STORED]
ROWS_AT_ONCE = 50_000


def records(table: pd.DataFrame) -> list[dict[str, Any]]:
    table = table.reindex(columns=COLUMNS)
    columns = {
        "station": table["station"].tolist(),
        "time_utc": table["time_utc"].dt.tz_localize("UTC").dt.to_pydatetime().tolist(),
        **{name: _plain(name, table[name]) for name in STORED},
    }
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def json_records(table: pd.DataFrame) -> Iterator[str]:
    """The same as JSON. A log has few different values, so each is encoded once for many rows."""
    unit = _time_unit(table["time_utc"].to_numpy())
    for start in range(0, len(table), ROWS_AT_ONCE):
        rows = table.iloc[start : start + ROWS_AT_ONCE].reindex(columns=COLUMNS)
        times = np.datetime_as_string(rows["time_utc"].to_numpy(), unit, "UTC").tolist()
        members = [
            _members("station", rows["station"]),
            [f'"time_utc": "{one}"' for one in times],
            *(_members(name, rows[name]) for name in STORED),
        ]
        yield from (f"{{{', '.join(row)}}}" for row in zip(*members, strict=True))


def span(table: pd.DataFrame) -> list[str]:
    """The first time and the last, as JSON has them."""
    ends = table["time_utc"].agg(["min", "max"]).to_numpy()
    return np.datetime_as_string(ends, _time_unit(ends), "UTC").tolist()


def _time_unit(times: np.ndarray) -> Any:
    return "s" if (times == times.astype("datetime64[s]")).all() else "us"


def _members(name: str, column: pd.Series) -> list[str]:
    codes, distinct = column.factorize(use_na_sentinel=False)
    texts = [f'"{name}": {json.dumps(one)}' for one in _plain(name, pd.Series(distinct))]
    return np.array(texts, dtype=object)[codes].tolist()


def _plain(name: str, column: pd.Series) -> list[Any]:
    values = column.astype(object).where(column.notna(), None).tolist()
    return [one if one is None else one.split() for one in values] if name == DUST else values
