from contextlib import closing
from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser

from webapp.core import commands
from webapp.core.processes import stop_on_signals
from webapp.demo import steps as demo
from webapp.jobs import local_broker
from webapp.serving import scheduler, web
from webapp.serving.workers import LocalWorkers


class Command(commands.Command):
    help = "Run the web server, the scheduler and the Celery workers until Ctrl-C."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--demo", action="store_true", help="Use a separate folder, filled with synthetic data."
        )
        web.add_port(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        stop = stop_on_signals()
        with scheduler.sole_right(), closing(LocalWorkers()) as workers:
            local_broker.discard()
            with web.serving("127.0.0.1", options["port"]) as address:
                if settings.DEMO:
                    demo.begin()
                web.announce(address)
                workers.start()
                scheduler.run(stop, workers.replace_dead)
