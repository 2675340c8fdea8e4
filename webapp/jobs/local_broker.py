"""kombu's SQLite transport, which stands in for Redis on one machine."""

from functools import cache

from django.conf import settings
from filelock import FileLock

from webapp.celery import app
from webapp.jobs.kinds import QUEUES
from webapp.jobs.models import Job, Status


def discard() -> None:
    """It keeps every delivered message and loses running ones, so each start begins from the job table."""
    if not settings.BROKER_URL:
        for path in settings.DATA_DIR.glob(f"{settings.LOCAL_BROKER_FILE.name}*"):
            path.unlink()
        Job.objects.filter(status=Status.QUEUED).update(is_sent=False)


@cache
def prepare() -> None:
    """Before a process first uses it, or several would race to create its tables. It loads SQLAlchemy."""
    if not settings.BROKER_URL:
        with FileLock(settings.DATA_DIR / "queues.lock"), app.connection_for_write() as connection:
            for queue in QUEUES:
                app.amqp.queues[queue].bind(connection.default_channel).declare()
