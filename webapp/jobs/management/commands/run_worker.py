import os
import warnings
from typing import Any

from celery.exceptions import SecurityWarning
from django.core.management.base import CommandParser
from kombu.transport.sqlalchemy import Transport

from webapp.celery import app
from webapp.core import commands
from webapp.core.processes import exit_with_parent
from webapp.jobs.kinds import BACKGROUND, QUEUES, SHORT


class Command(commands.Command):
    help = "Run a Celery worker for one queue. `serve` starts these itself."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("queue", choices=QUEUES)
        parser.add_argument("name")

    def handle(self, *args: Any, **options: Any) -> None:
        exit_with_parent()
        if options["queue"] == BACKGROUND:
            os.nice(10)
        if options["queue"] == SHORT:
            # Someone who tries a picture is waiting. As an option, this would be passed on to SQLAlchemy.
            Transport.polling_interval = 0.1
        # Celery's long warning about root is for pickled messages, and this worker accepts only JSON.
        warnings.filterwarnings("ignore", category=SecurityWarning)
        alone = ["--pool=solo", "--without-gossip", "--without-mingle", "--without-heartbeat"]
        app.worker_main(["--quiet", "worker", "-Q", options["queue"], "-n", options["name"], *alone])
