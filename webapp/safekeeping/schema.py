"""The tables as migrations describe them, so that no list of them need be kept."""

from collections.abc import Collection
from typing import Any

from django.db import connection, models
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder

from webapp.core.database import is_sqlite

Migration = tuple[str, str]
Table = type[models.Model]

# Django fills these by itself.
BOOKKEEPING = ("django_content_type", "auth_permission", "django_session")


def applied() -> set[Migration]:
    return set(MigrationRecorder(connection).applied_migrations())


def known() -> set[Migration]:
    return set(MigrationLoader(None).graph.nodes)


def tables_at(migrations: Collection[Migration]) -> dict[str, Table]:
    state = MigrationLoader(None).project_state(sorted(migrations))
    found = state.apps.get_models(include_auto_created=True)
    return {one._meta.db_table: one for one in found if one._meta.managed and not one._meta.proxy}


def in_use(tables: dict[str, Table]) -> list[str]:
    return [name for name, one in tables.items() if name not in BOOKKEEPING and one._base_manager.exists()]


def stored_fields(table: Table) -> list[Any]:
    return [field for field in table._meta.local_concrete_fields if not field.generated]


def rebuild(present: Collection[Table], migrations: set[Migration]) -> None:
    """Drop the tables, and make them as they were at `migrations`. Not every migration can go backwards."""
    with connection.schema_editor() as editor:
        for table in present:
            editor.execute(editor.sql_delete_table % {"table": editor.quote_name(table._meta.db_table)})
        MigrationRecorder(connection).flush()
    executor = MigrationExecutor(connection)
    nodes = executor.loader.graph.node_map
    executor.migrate(
        [one for one in migrations if not {child.key for child in nodes[one].children} & migrations]
    )


def last_id(table: Table) -> int:
    """The highest that was ever given. An id that came round again would inherit what names it."""
    if not isinstance(table._meta.pk, models.AutoField):
        return 0
    with connection.cursor() as cursor:
        if is_sqlite():
            cursor.execute("SELECT max(seq) FROM sqlite_sequence WHERE name = %s", [table._meta.db_table])
        else:
            cursor.execute("SELECT pg_sequence_last_value(pg_get_serial_sequence(%s, %s))", _counter(table))
        given = cursor.fetchone()[0] or 0
    return max(given, table._base_manager.aggregate(last=models.Max("pk", default=0))["last"])


def set_last_id(table: Table, number: int) -> None:
    with connection.cursor() as cursor:
        if is_sqlite():
            cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [table._meta.db_table])
            cursor.execute("INSERT INTO sqlite_sequence VALUES (%s, %s)", [table._meta.db_table, number])
        else:
            cursor.execute("SELECT setval(pg_get_serial_sequence(%s, %s), %s)", [*_counter(table), number])


def _counter(table: Table) -> list[Any]:
    return [connection.ops.quote_name(table._meta.db_table), table._meta.pk.column]
