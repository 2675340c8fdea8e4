"""PostgreSQL, under the rules that skysift's logic relies on in SQLite."""

import json
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from django.db import DatabaseError, transaction
from django.db.backends.postgresql import base, operations, schema
from django.db.models import DateTimeField
from psycopg.types.string import TextLoader

WRITES = ("INSERT", "UPDATE", "DELETE")


class DatabaseOperations(operations.DatabaseOperations):
    def adapt_json_value(self, value: Any, encoder: type[json.JSONEncoder] | None) -> str:
        return json.dumps(value, cls=encoder, allow_nan=False)


class DatabaseSchemaEditor(schema.DatabaseSchemaEditor):
    def _create_index_sql(self, model: Any, *, fields: Any = None, **options: Any) -> Any:
        """An unknown time is the oldest, and an index serves that order only if it is kept so."""
        if fields and not any(options.get("col_suffixes", ())):
            is_unsure = [isinstance(one, DateTimeField) and one.null for one in fields]
            options["col_suffixes"] = ["NULLS FIRST" * one for one in is_unsure]
        return super()._create_index_sql(model, fields=fields, **options)  # type: ignore[misc]


class DatabaseWrapper(base.DatabaseWrapper):
    """Writers take turns, so what a transaction has read stays true, and ids appear in rising order."""

    ops_class = DatabaseOperations
    SchemaEditorClass = DatabaseSchemaEditor
    # jsonb would sort the keys, whose order is that of the classes.
    data_types = base.DatabaseWrapper.data_types | {"JSONField": "json"}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.execute_wrappers.append(self._take_turn_for_lone_write)

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        connection = super().get_new_connection(conn_params)
        # Django decodes it.
        connection.adapters.register_loader("json", TextLoader)
        return connection

    def ensure_connection(self) -> None:
        # After the server restarts, each thread's next query connects again.
        if self.connection is not None and self.connection.closed and not self.in_atomic_block:
            self.connection = None
        super().ensure_connection()

    def _start_transaction_under_autocommit(self) -> None:
        try:
            self.cursor().execute("BEGIN; SELECT pg_advisory_xact_lock(0)")
        except BaseException:
            with suppress(DatabaseError):
                self.rollback()
            raise

    def _take_turn_for_lone_write(self, execute: Callable[..., Any], sql: Any, *rest: Any) -> Any:
        if self.in_atomic_block or not str(sql).startswith(WRITES):
            return execute(sql, *rest)
        with transaction.atomic(using=self.alias):
            return execute(sql, *rest)
