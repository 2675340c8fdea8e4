"""Bulk reads and writes. There is one writer at a time, so a slow one keeps everyone's labels waiting."""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from itertools import chain, pairwise
from operator import attrgetter
from typing import Any

from django.db import connection, models, transaction
from django.db.models.expressions import RawSQL

# The most rows in one query or transaction.
MAX_AT_ONCE = 2000
# A writer that waits for SQLite looks only ten times a second, so a shorter pause may pass it by.
TURN_SECONDS, PAUSE_SECONDS = 0.4, 0.12


def is_sqlite() -> bool:
    return connection.vendor == "sqlite"


def in_portions[Item](items: Sequence[Item]) -> Iterator[Sequence[Item]]:
    return (items[start : start + MAX_AT_ONCE] for start in range(0, len(items), MAX_AT_ONCE))


def in_turns[Item](steps: Iterable[Item]) -> Iterator[Item]:
    """For a loop of transactions, which would starve other writers. PostgreSQL queues them by itself."""
    began = time.monotonic()
    for step in steps:
        if time.monotonic() - began > TURN_SECONDS and is_sqlite() and not connection.in_atomic_block:
            time.sleep(PAUSE_SECONDS)
            began = time.monotonic()
        yield step


def portions_of[Row: models.Model](rows: models.QuerySet[Row]) -> Iterator[models.QuerySet[Row]]:
    """Those that it has now, in turns of one short transaction each."""
    for ids in in_turns(in_portions(list(rows.order_by("pk").values_list("pk", flat=True)))):
        yield rows.model._default_manager.filter(pk__in=ids)


def update_each(model: type[models.Model], rows: Iterable[models.Model], names: Sequence[str]) -> None:
    """Like `bulk_update`, whose CASE expressions take a millisecond a row to build."""
    fields: list[Any] = [model._meta.get_field(name) for name in names]
    assignments = ", ".join(f"{field.column} = %s" for field in fields)
    values = [
        [*(field.get_db_prep_save(getattr(row, field.attname), connection) for field in fields), row.pk]
        for row in rows
    ]
    with connection.cursor() as cursor:
        cursor.executemany(f"UPDATE {model._meta.db_table} SET {assignments} WHERE id = %s", values)


def upsert(table: str, columns: Sequence[str], rows: Iterable[Sequence[Any]], on_conflict: str) -> None:
    """In one transaction, by each database's fastest way."""
    names = ", ".join(columns)
    with connection.cursor() as cursor:
        if is_sqlite():
            marks, rows = ", ".join(["%s"] * len(columns)), list(rows)
            with transaction.atomic():
                cursor.executemany(f"INSERT INTO {table} ({names}) VALUES ({marks}) {on_conflict}", rows)
            return
        # Nobody else sees this table, so nobody waits while it is filled.
        cursor.execute("DROP TABLE IF EXISTS pg_temp.incoming")
        cursor.execute(f"CREATE TEMPORARY TABLE incoming AS SELECT {names} FROM {table} LIMIT 0")
        with connection.wrap_database_errors, cursor.copy(f"COPY incoming ({names}) FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)
        cursor.execute(f"INSERT INTO {table} ({names}) SELECT {names} FROM incoming {on_conflict}")


def spread_over_time[Row: models.Model](
    rows: models.QuerySet[Row], field: str, start: datetime, end: datetime, most: int
) -> list[Row]:
    """All in the span, in order, or if there are too many, the first in each of `most` even parts.

    Each part is one look into an index, so a year costs no more than a day.
    """
    in_span = rows.filter(**{f"{field}__range": (start, end)}).order_by(field)
    if not in_span[most:].exists():
        return list(in_span)
    after_mark = rows.filter(
        **{f"{field}__gte": RawSQL("marks.column1", []), f"{field}__lt": RawSQL("marks.column2", [])}
    )
    first, parameters = after_mark.order_by(field).values("pk")[:1].query.sql_with_params()
    marks = [
        connection.ops.adapt_datetimefield_value(start + (end - start) * n / most) for n in range(most + 1)
    ]
    pairs = ", ".join(["(%s, %s)"] * most)
    chosen = RawSQL(f"SELECT ({first}) FROM (VALUES {pairs}) marks", [*parameters, *chain(*pairwise(marks))])
    return sorted(rows.model._default_manager.filter(pk__in=chosen), key=attrgetter(field))


@contextmanager
def roomy_cache() -> Iterator[None]:
    """SQLite's usual 2 MB cannot hold the ends of all the indexes that a bulk write adds to."""
    if not is_sqlite():
        yield
        return
    with connection.cursor() as cursor:
        cursor.execute("PRAGMA cache_size = -100000")
        try:
            yield
        finally:
            cursor.execute("PRAGMA cache_size = -2000")


def refresh_statistics() -> None:
    """After tables grow, the database needs these to choose the right index. The limits keep it quick."""
    with connection.cursor() as cursor:
        if is_sqlite():
            cursor.execute("PRAGMA analysis_limit = 2000")
            cursor.execute("ANALYZE")
            return
        cursor.execute(
            "SELECT relname FROM pg_stat_user_tables WHERE n_mod_since_analyze > 500 + n_live_tup / 5"
        )
        for (table,) in cursor.fetchall():
            cursor.execute(f"ANALYZE (SKIP_LOCKED) {connection.ops.quote_name(table)}")
