"""Tables as portions of gzipped JSON, which mean the same on either database."""

import base64
import gzip
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from typing import Any
from uuid import UUID

from django.db import DatabaseError, connection

from webapp.core.database import MAX_AT_ONCE, is_sqlite
from webapp.safekeeping.schema import Table, stored_fields

MICROSECOND = timedelta(microseconds=1)
# Copying files for a while must not look like a machine that has vanished.
BE_PATIENT = "SET LOCAL idle_in_transaction_session_timeout = 0"


@contextmanager
def snapshot() -> Iterator[None]:
    """Every query inside sees the same moment. Unlike `transaction.atomic`, it keeps no writer waiting."""
    begin = (
        "BEGIN DEFERRED" if is_sqlite() else f"BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; {BE_PATIENT}"
    )
    with connection.cursor() as cursor:
        cursor.execute(begin)
        try:
            # The moment is that of the first read.
            cursor.execute("SELECT count(*) FROM django_migrations").fetchall()
            yield
        finally:
            with suppress(DatabaseError):
                cursor.execute("ROLLBACK")


def dump(table: Table) -> Iterator[tuple[int, bytes]]:
    """Each portion, after its number of rows."""
    columns = [field.column for field in stored_fields(table)]
    with connection.chunked_cursor() as cursor:
        order = connection.ops.quote_name(table._meta.pk.column or "")
        cursor.execute(f"SELECT {_listed(columns)} FROM {_listed([table._meta.db_table])} ORDER BY {order}")
        while rows := cursor.fetchmany(MAX_AT_ONCE):
            text = json.dumps({"columns": columns, "rows": rows}, default=_plain, separators=(",", ":"))
            yield len(rows), gzip.compress(text.encode(), compresslevel=1, mtime=0)


def load(table: Table, portion: bytes, note: Callable[[str], None]) -> int:
    """Gives the number of rows. `note` hears of each value that had to be changed."""
    content, fields = json.loads(gzip.decompress(portion)), {one.column: one for one in stored_fields(table)}
    columns, rows = content["columns"], content["rows"]
    for place, column in enumerate(columns):
        if convert := _converter(fields[column]):
            for row in rows:
                row[place] = None if row[place] is None else convert(row[place])
    into = f"{_listed([table._meta.db_table])} ({_listed(columns)})"
    with connection.cursor() as cursor, connection.wrap_database_errors:
        if is_sqlite():
            cursor.executemany(f"INSERT INTO {into} VALUES ({', '.join(['%s'] * len(columns))})", rows)
        else:
            _make_fit(table, [fields[column] for column in columns], rows, note)
            with cursor.copy(f"COPY {into} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
    return len(rows)


def _listed(names: list[str]) -> str:
    return ", ".join(map(connection.ops.quote_name, names))


def _plain(value: Any) -> str | int:
    """As Django stores it in SQLite, which PostgreSQL reads too."""
    match value:
        case datetime():
            return str(value.astimezone(UTC).replace(tzinfo=None) if value.tzinfo else value)
        case bytes() | memoryview():
            return base64.b64encode(value).decode()
        case UUID():
            return value.hex
        case timedelta():
            return value // MICROSECOND
        case date() | time() | Decimal():
            return str(value)
    raise TypeError(f"A backup cannot hold a {type(value).__name__}.")


def _converter(field: Any) -> Callable[[Any], Any] | None:
    if field.get_internal_type() == "BinaryField":
        return base64.b64decode
    return MICROSECOND.__mul__ if field.get_internal_type() == "DurationField" and not is_sqlite() else None


def _make_fit(table: Table, fields: list[Any], rows: list[list[Any]], note: Callable[[str], None]) -> None:
    """SQLite takes text of any length, and NUL characters. PostgreSQL takes neither."""
    key = fields.index(table._meta.pk)
    for place, field in enumerate(fields):
        if field.get_internal_type() not in ("CharField", "TextField"):
            continue
        for row in rows:
            text = row[place]
            if text and text != (fit := text.replace("\0", "\N{REPLACEMENT CHARACTER}")[: field.max_length]):
                row[place] = fit
                how = (
                    "had a NUL character replaced"
                    if len(fit) == len(text)
                    else f"was cut to {len(fit)} characters"
                )
                note(f"In {table._meta.db_table}, the {field.column} of row {row[key]} {how}.")
