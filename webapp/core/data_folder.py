"""The one folder that holds the database, images, models and secret key."""

import os
import secrets
from pathlib import Path

from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from environ import Env
from filelock import FileLock
from platformdirs import user_data_path

from ml.errors import InputError
from webapp.core import pairing


def is_demo() -> bool:
    return Env().bool("SKYSIFT_DEMO", default=False)


def database_url() -> str:
    """Empty for SQLite. The demo never touches a team's database."""
    return "" if is_demo() else Env().str("SKYSIFT_DATABASE_URL", "")


def location() -> Path:
    folder = Path(os.environ.get("SKYSIFT_DATA_DIR") or user_data_path("skysift")).expanduser().resolve()
    return folder / "demo" if is_demo() else folder


def create() -> Path:
    folder = location()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    # Made ahead of their writers so that they are private even in a folder that is not.
    for name in ("secret_key",) if database_url() else ("secret_key", "skysift.sqlite3"):
        if not (folder / name).exists():
            (folder / name).touch(mode=0o600)
    (folder / "files").mkdir(mode=0o700, exist_ok=True)
    return folder


def secret_key() -> str:
    path = location() / "secret_key"
    if not path.stat().st_size:
        with setup_lock():
            if not path.stat().st_size:
                path.write_text(secrets.token_urlsafe(50), encoding="ascii")
    return path.read_text(encoding="ascii")


def migrate() -> None:
    with setup_lock():
        pairing.check(location())
        executor = MigrationExecutor(connection)
        if executor.loader.applied_migrations.keys() - executor.loader.graph.nodes.keys():
            raise InputError("The database was written by a newer skysift. Upgrade this one.")
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0)
        pairing.pair(location())


def setup_lock() -> FileLock:
    """Two commands started together on a new folder must not both set it up."""
    return FileLock(location() / "setup.lock")
