"""A database names files in one data folder. With another, files would be lost or taken for orphans."""

import secrets
from pathlib import Path

from django.db import connection, transaction

from ml.errors import InputError
from ml.files import replacing
from webapp.core.database import is_sqlite

MARK_FILE = "database_id"


def check(folder: Path) -> None:
    own, databases = _folder_mark(folder), _database_mark()
    if own != databases:
        raise InputError(
            f"The data folder {folder} belongs to {'another' if databases or not is_sqlite() else 'a'} "
            "PostgreSQL database. Set SKYSIFT_DATABASE_URL to that one."
            if own
            else f"The data folder {folder} is not this database's. "
            "Set SKYSIFT_DATA_DIR to the one that the other machines share."
        )
    sqlite = folder / "skysift.sqlite3"
    if not (is_sqlite() or own) and sqlite.exists() and sqlite.stat().st_size:
        raise InputError(
            f"The data folder {folder} has an SQLite database. "
            "To move it to PostgreSQL, back it up, and restore it into a new folder."
        )


def pair(folder: Path) -> None:
    """Once the tables exist. The mark is a comment, so that pg_dump carries it and our own backups do not."""
    if not (is_sqlite() or _folder_mark(folder)):
        mark = secrets.token_hex(16)
        with transaction.atomic(), connection.cursor() as cursor, replacing(folder / MARK_FILE) as file:
            cursor.execute("COMMENT ON TABLE django_migrations IS %s", [mark])
            file.write_text(mark, encoding="ascii")


def _folder_mark(folder: Path) -> str | None:
    return path.read_text(encoding="ascii").strip() if (path := folder / MARK_FILE).exists() else None


def _database_mark() -> str | None:
    if is_sqlite():
        return None
    with connection.cursor() as cursor:
        cursor.execute("SELECT obj_description(to_regclass('django_migrations'), 'pg_class')")
        return cursor.fetchone()[0]
