"""Noticing changes to the watched tables, whichever code makes them."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any

from django.db import connection, transaction
from django.db.models import Model
from django.db.models.expressions import RawSQL
from django.db.models.signals import post_save
from django.dispatch import receiver

from webapp.audit.models import Entry
from webapp.audit.rows import difference, rows_of, watched

ALTERED_TABLE = re.compile(r'(?:UPDATE|DELETE FROM) "?(\w+)')

_current: ContextVar[Recorder | None] = ContextVar("recorder", default=None)


class Recorder:
    """`origin` gives an entry's user, address and request, or None if nothing is to be recorded."""

    def __init__(self, origin: Callable[[], dict[str, str] | None]) -> None:
        self.origin = origin
        self.written: list[int] = []

    @contextmanager
    def watching(self) -> Iterator[None]:
        earlier = _current.set(self)
        try:
            with connection.execute_wrapper(self._compare):
                yield
        finally:
            _current.reset(earlier)

    def write(self, **fields: Any) -> None:
        if origin := self.origin():
            self.written.append(Entry.objects.create(**origin, **fields).pk)

    def has_written(self) -> bool:
        """An entry is rolled back with its change."""
        return Entry.objects.filter(pk__in=self.written).exists()

    def _compare(
        self, execute: Callable[..., Any], sql: Any, parameters: Any, many: bool, context: Any
    ) -> Any:
        """Around the statement itself, because `QuerySet.update` sends no signal."""
        run = partial(execute, sql, parameters, many, context)
        table = ALTERED_TABLE.match(str(sql))
        model = table and next((one for one in watched() if one._meta.db_table == table[1]), None)
        if not model or not self.origin():
            return run()
        # Writers take turns, so whatever differs is this statement's doing.
        with transaction.atomic(savepoint=False):
            before = rows_of(model, **({} if many else _rows_named(model, str(sql), parameters or ())))
            result = run()
            after = rows_of(model, pk__in=before)
            for pk, row in before.items():
                if row != after.get(pk):
                    self.write(**difference(model, pk, row, after.get(pk, {})))
        return result


def _rows_named(model: type[Model], sql: str, parameters: Sequence[Any]) -> dict[str, RawSQL]:
    """A filter for the rows that the statement may alter. It is empty where that could be any."""
    action, _, condition = sql.partition(" WHERE ")
    if not condition or "SELECT" in action:
        return {}
    own = parameters[action.count("%s") :]
    return {"pk__in": RawSQL(f'SELECT id FROM "{model._meta.db_table}" WHERE {condition}', own)}


@receiver(post_save)
def _note_creation(sender: type[Model], instance: Model, created: bool, **details: Any) -> None:
    if created and (recorder := _current.get()) and sender in watched() and recorder.origin():
        row = rows_of(sender, pk=instance.pk)[instance.pk]
        recorder.write(**difference(sender, instance.pk, {}, row))


def watching_command(name: str) -> AbstractContextManager[None]:
    return _for_command(name).watching()


def note_command(command: str, **fields: Any) -> None:
    """For one that changes no watched table."""
    _for_command(command).write(**fields)


def _for_command(name: str) -> Recorder:
    return Recorder(lambda: {"request": f"skysift {name}"})
