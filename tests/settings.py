"""The real settings, on a data folder that is thrown away. SKYSIFT_TEST_DATABASE=postgresql starts one."""

import atexit
import os
import tempfile

_folder = tempfile.TemporaryDirectory(prefix="skysift-tests-")
os.environ["SKYSIFT_DATA_DIR"] = _folder.name
for _name in ("DEMO", "DATABASE_URL", "BROKER_URL", "PUBLIC_URL"):
    os.environ.pop(f"SKYSIFT_{_name}", None)

from webapp.core import connections  # noqa: E402
from webapp.settings import *  # noqa: E402, F403
from webapp.settings import DATA_DIR, DATABASES  # noqa: E402

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
if os.environ.get("SKYSIFT_TEST_DATABASE") == "postgresql":
    from tests.services import Postgres

    _server = Postgres().__enter__()
    atexit.register(_server.__exit__)
    DATABASES["default"] = connections.database(_server.url(), DATA_DIR)
else:
    # On disk, since a job's heartbeat opens a connection of its own.
    DATABASES["default"]["TEST"] = {"NAME": DATA_DIR / "test.sqlite3"}
