"""The real settings, on a data folder that is thrown away."""

import os
import tempfile

_folder = tempfile.TemporaryDirectory(prefix="skysift-tests-")
os.environ["SKYSIFT_DATA_DIR"] = _folder.name
os.environ.pop("SKYSIFT_DEMO", None)

from webapp.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
# On disk, since a job's heartbeat opens a connection of its own.
DATABASES["default"]["TEST"] = {"NAME": DATA_DIR / "test.sqlite3"}  # noqa: F405
