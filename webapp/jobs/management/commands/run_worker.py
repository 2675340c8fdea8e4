import os
import threading
import warnings
from contextlib import suppress
from typing import Any

from celery.exceptions import SecurityWarning
from celery.signals import worker_shutting_down
from django.conf import settings
from django.core.management.base import CommandParser
from kombu.transport.sqlalchemy import Transport

from webapp.celery import app
from webapp.core import commands
from webapp.core.outages import DATABASE_ERRORS
from webapp.core.processes import exit_with_parent
from webapp.jobs import local_broker
from webapp.jobs.kinds import BACKGROUND, QUEUES, SHORT
from webapp.jobs.sweeper import recover_jobs_of
from webapp.jobs.workers import BEAT_SECONDS, Presence, own_name, sign_off


class Command(commands.Command):
    help = "Run a Celery worker for one queue, on any machine. `serve` starts its own."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("queue", choices=QUEUES)
        parser.add_argument(
            "--name", help="Its own alone. With it, a restarted worker's job goes on without a minute's wait."
        )

    def handle(self, *args: Any, **options: Any) -> None:
        queue, name = options["queue"], options["name"] or own_name(options["queue"])
        if not exit_with_parent():
            commands.require_broker()
        if queue == BACKGROUND:
            os.nice(10)
        if queue == SHORT and not settings.BROKER_URL:
            # Someone who tries a picture is waiting. As an option, this would be passed on to SQLAlchemy.
            Transport.polling_interval = 0.1
        local_broker.prepare()
        recover_jobs_of(name, crashed=True)
        stop = threading.Event()
        worker_shutting_down.connect(lambda **details: stop.set(), weak=False)
        threading.Thread(target=_attend, args=(Presence(name, queue), stop)).start()
        # Celery's long warning about root is for pickled messages, and this worker accepts only JSON.
        warnings.filterwarnings("ignore", category=SecurityWarning)
        alone = ["--pool=solo", "--without-gossip", "--without-mingle", "--without-heartbeat"]
        app.conf.worker_name = name
        try:
            app.worker_main(["--quiet", "worker", "-Q", queue, *alone])
        except BaseException:
            if not stop.is_set():
                raise
        finally:
            stop.set()


def _attend(presence: Presence, stop: threading.Event) -> None:
    """Celery would wait for the job to end. Jobs publish all or nothing, so another can have it now."""
    while not stop.is_set():
        with suppress(*DATABASE_ERRORS):
            presence.beat()
        stop.wait(BEAT_SECONDS)
    with suppress(*DATABASE_ERRORS):
        sign_off(presence.name)
        if recover_jobs_of(presence.name, crashed=False):
            os._exit(0)
