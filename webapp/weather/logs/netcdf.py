"""A classic NetCDF time series as a table."""

import io
import re
from typing import Any

import numpy as np
import pandas as pd
from scipy.io import netcdf_file

from ml.errors import InputError

EPOCH = re.compile(
    r"(second|minute|hour|day)s? since (\S+?(?:[ T]\d+:[\d:.]+)?) ?(?:Z|UTC|([+-]?)(\d+):?(\d\d)?)?"
)
UNITS: dict[str, Any] = {"second": "s", "minute": "min", "hour": "h", "day": "D"}


def rows_of(content: bytes, most: int) -> list[Any]:
    """Names, units, and then a row for each time."""
    try:
        with netcdf_file(io.BytesIO(content), mmap=False, maskandscale=True) as file:
            clock = file.variables["time"]
            if clock.shape[0] > most:
                raise InputError(f"The file has more than {most:,} times. Split it.")
            columns = [["time", "UTC", *_times(clock)]]
            for name, one in file.variables.items():
                if (
                    one.dimensions == clock.dimensions
                    and one.typecode() != "c"
                    and not re.match("qc_|time", name)
                ):
                    columns.append([name, _text(one, "units"), *_values(file, name)])
    except KeyError, ValueError, TypeError, IndexError, OverflowError, MemoryError:
        raise InputError("This NetCDF file is damaged, or has no variable `time` that can be read.") from None
    return list(zip(*columns, strict=True))


def _text(owner: Any, attribute: str) -> str:
    return bytes(getattr(owner, attribute, b"")).decode(errors="replace").strip()


def _times(clock: Any) -> list[str]:
    """By the CF conventions, an epoch without a zone is in UTC."""
    if not (found := EPOCH.fullmatch(_text(clock, "units"))):
        raise ValueError
    unit, epoch, sign, hours, minutes = found.groups()
    offset = pd.Timedelta(hours=int(hours or 0), minutes=int(minutes or 0)) * (-1 if sign == "-" else 1)
    times = (
        pd.Timestamp(epoch)
        - offset
        + pd.to_timedelta(np.ma.filled(clock[:].astype(float), np.nan), UNITS[unit])
    )
    return list(times.round("s").strftime("%Y-%m-%d %H:%M:%S").fillna(""))


def _values(file: Any, name: str) -> list[str]:
    """Without those that ARM's checks mark as bad."""
    values = file.variables[name][:]
    is_absent = np.ma.getmaskarray(values)
    if checks := file.variables.get(f"qc_{name}"):
        verdicts = (
            _text(checks, f"bit_{bit}_assessment") or _text(file, f"qc_bit_{bit}_assessment")
            for bit in range(1, 32)
        )
        bad = sum(1 << place for place, verdict in enumerate(verdicts) if verdict == "Bad")
        is_absent = is_absent | (np.ma.filled(checks[:], 0).astype(np.int64) & bad != 0)
    return np.where(is_absent, "", np.ma.getdata(values).astype(str)).tolist()
