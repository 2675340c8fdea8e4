"""What frozen encoders have made of pictures, so that no run works it out twice."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path

import numpy as np

from ml.training.examples import Example

STORED_AS = "<f2"
MAX_BYTES = 4_000_000_000
FORGET_THE_OLDEST = """
    DELETE FROM encoding WHERE rowid <= (
        SELECT max(rowid)
        FROM (SELECT rowid, sum(length(vector)) OVER (ORDER BY rowid DESC) AS held FROM encoding)
        WHERE held > ?
    )
"""


class EncodingCache:
    """Pictures are known by their paths, so a file must not change while its cache lives.

    Closing it forgets the oldest encodings beyond `max_bytes`. Another run may do that at any moment.
    """

    def __init__(self, path: Path, max_bytes: int = MAX_BYTES) -> None:
        self.max_bytes = max_bytes
        path.parent.mkdir(parents=True, exist_ok=True)
        self.database = sqlite3.connect(path, timeout=60)
        self.database.executescript(
            "PRAGMA auto_vacuum = FULL; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
            "CREATE TABLE IF NOT EXISTS encoding (name TEXT PRIMARY KEY, vector BLOB)"
        )

    def get(self, part: str, example: Example) -> np.ndarray | None:
        found = self.database.execute("SELECT vector FROM encoding WHERE name = ?", [_name(part, example)])
        return next((np.frombuffer(vector, STORED_AS) for (vector,) in found), None)

    def has(self, part: str, example: Example) -> bool:
        found = self.database.execute("SELECT 1 FROM encoding WHERE name = ?", [_name(part, example)])
        return found.fetchone() is not None

    def put(self, part: str, examples: Sequence[Example], vectors: np.ndarray) -> None:
        names = [_name(part, example) for example in examples]
        with self.database:
            self.database.executemany(
                "INSERT OR REPLACE INTO encoding VALUES (?, ?)",
                zip(names, map(np.ndarray.tobytes, vectors.astype(STORED_AS)), strict=True),
            )

    def close(self) -> None:
        # If the file is busy or the disk full, a later run trims it.
        with closing(self.database), suppress(sqlite3.OperationalError), self.database:
            self.database.execute(FORGET_THE_OLDEST, [self.max_bytes])


def _name(part: str, example: Example) -> str:
    return f"{part} {example.is_camera_copy} {example.path!a}"
