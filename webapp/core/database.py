"""Bulk writes. SQLite has one writer at a time, so a slow one keeps everyone's labels waiting."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeVar

from django.db import connection, models

# The most rows in one query or transaction.
MAX_AT_ONCE = 2000

Item = TypeVar("Item")


def in_portions(items: Sequence[Item]) -> Iterator[Sequence[Item]]:
    return (items[start : start + MAX_AT_ONCE] for start in range(0, len(items), MAX_AT_ONCE))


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


def refresh_statistics() -> None:
    """After tables grow, SQLite needs these to choose the right index. The limit keeps it quick."""
    with connection.cursor() as cursor:
        cursor.execute("PRAGMA analysis_limit = 2000")
        cursor.execute("ANALYZE")
