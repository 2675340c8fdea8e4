"""Django's and Celery's settings for the database and the broker."""

from pathlib import Path
from typing import Any

from environ import Env

# How long a writer waits for its turn.
WAIT_SECONDS = 30
# A machine that vanishes in the middle of a transaction must not keep everyone waiting for good.
ABANDONED_SECONDS = 120


def database(url: str, data_dir: Path) -> dict[str, Any]:
    return (_postgresql(url) if url else _sqlite(data_dir / "skysift.sqlite3")) | {"CONN_MAX_AGE": None}


def _sqlite(path: Path) -> dict[str, Any]:
    options = {
        # A deferred transaction that starts to write fails at once instead of waiting its turn.
        "transaction_mode": "IMMEDIATE",
        "timeout": WAIT_SECONDS,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
    }
    return {"ENGINE": "django.db.backends.sqlite3", "NAME": path, "OPTIONS": options}


def _postgresql(url: str) -> dict[str, Any]:
    parsed = Env.db_url_config(url, engine="webapp.core.postgresql")
    server = {
        "lock_timeout": f"{WAIT_SECONDS}s",
        "idle_in_transaction_session_timeout": f"{ABANDONED_SECONDS}s",
        "tcp_keepalives_idle": "30s",
        "tcp_keepalives_interval": "10s",
        "tcp_keepalives_count": 3,
        # Compiling takes longer than any query here.
        "jit": "off",
    }
    options = {
        "options": " ".join(f"-c {name}={value}" for name, value in server.items()),
        "connect_timeout": 5,
        "keepalives_idle": 30,
        "tcp_user_timeout": 15_000,
    }
    return parsed | {"OPTIONS": options | parsed.get("OPTIONS", {}), "CONN_HEALTH_CHECKS": True}


def verified(url: str) -> str:
    """Left to itself, kombu accepts any certificate."""
    if not url.startswith("rediss://") or "ssl_cert_reqs=" in url:
        return url
    return f"{url}{'&' if '?' in url else '?'}ssl_cert_reqs=required"


def broker_options(url: str) -> dict[str, Any]:
    """A request that queues a job must not wait long for a broker that is down."""
    if url.startswith("sqla+"):
        return {}
    return {"max_retries": 0, "socket_connect_timeout": 2, "socket_timeout": 5, "socket_keepalive": True}
