"""Many readings of one station, as arrays."""

import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Self

import numpy as np

from webapp.weather.variables import DUST, STORED

# Stands for NaN among dust codes in a file, which holds no objects.
UNKNOWN = "?"


def present(values: np.ndarray) -> np.ndarray:
    return np.asarray(values == values, dtype=bool)


def blank(name: str, length: int) -> np.ndarray:
    return np.full(length, np.nan, dtype=object if name == DUST else float)


def as_times(moments: Any) -> np.ndarray:
    return np.array([one.astimezone(UTC).replace(tzinfo=None) for one in moments], dtype="datetime64[us]")


@dataclass
class Block:
    times: np.ndarray  # datetime64 in UTC: in order, and each once.
    columns: dict[str, np.ndarray]  # NaN where a value is absent.

    @classmethod
    def merged(cls, times: np.ndarray, columns: dict[str, np.ndarray]) -> Self:
        """Of rows with one time, a later value replaces an earlier one, and an absent one erases nothing."""
        distinct, places = np.unique(times.astype("datetime64[us]"), return_inverse=True)
        block = cls(
            distinct,
            {name: blank(name, len(distinct)) for name, one in columns.items() if present(one).any()},
        )
        for name, column in block.columns.items():
            column[places[present(columns[name])]] = columns[name][present(columns[name])]
        return block

    @classmethod
    def of_rows(cls, rows: Sequence[Mapping[str, Any]]) -> Self:
        columns = {name: blank(name, len(rows)) for name in STORED}
        for name, column in columns.items():
            column[:] = [np.nan if row.get(name) is None else row[name] for row in rows]
        return cls.merged(as_times(row["time_utc"] for row in rows), columns)

    @property
    def span(self) -> tuple[datetime, datetime]:
        return self.times[0].item().replace(tzinfo=UTC), self.times[-1].item().replace(tzinfo=UTC)

    def take(self, rows: np.ndarray | slice) -> Block:
        return Block(self.times[rows], {name: one[rows] for name, one in self.columns.items()})

    def during(self, span: tuple[datetime, datetime]) -> slice:
        """Its rows in the span, both ends included."""
        first, last = as_times(span)
        return slice(np.searchsorted(self.times, first), np.searchsorted(self.times, last, "right"))

    def at(self, times: np.ndarray, names: Any) -> Block:
        """Its values at other times, and NaN where it has none."""
        result = Block(times, {name: blank(name, len(times)) for name in names})
        _, own, theirs = np.intersect1d(self.times, times, assume_unique=True, return_indices=True)
        for name in result.columns.keys() & self.columns.keys():
            result.columns[name][theirs] = self.columns[name][own]
        return result

    def packed(self) -> bytes:
        """An .npz of the rows that hold anything."""
        filled = self.take(np.any([present(one) for one in self.columns.values()], axis=0))
        arrays: dict[str, Any] = {"times": filled.times, **filled.columns}
        if DUST in arrays:
            arrays[DUST] = np.where(present(arrays[DUST]), arrays[DUST], UNKNOWN).astype(str)
        np.savez(file := io.BytesIO(), allow_pickle=False, **arrays)
        return file.getvalue()

    @classmethod
    def unpacked(cls, content: bytes) -> Self:
        arrays = dict(np.load(io.BytesIO(content), allow_pickle=False))
        if DUST in arrays:
            arrays[DUST] = np.where(arrays[DUST] == UNKNOWN, blank(DUST, 1), arrays[DUST].astype(object))
        return cls(arrays.pop("times"), arrays)
