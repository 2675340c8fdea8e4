import logging
import time
from collections.abc import Callable
from typing import Any

from django.core.management.base import CommandParser
from django.db import DatabaseError, close_old_connections

from webapp.core import commands
from webapp.core.processes import exit_with_parent
from webapp.monitoring.models import Service

logger = logging.getLogger(__name__)

REST_SECONDS = {Service.CAPTURE: 1, Service.ANALYSIS: 0.1}


class Command(commands.Command):
    help = "Fetch the cameras' frames, or analyse them. `serve` starts both itself once there is a camera."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("service", choices=REST_SECONDS)

    def handle(self, *args: Any, **options: Any) -> None:
        exit_with_parent()
        step = _prepare(options["service"])
        while True:
            try:
                if not step():
                    time.sleep(REST_SECONDS[options["service"]])
            except DatabaseError as error:
                # A full disk or a restarting database passes.
                logger.warning("The %s waits for the database: %s", options["service"], error)
                close_old_connections()
                time.sleep(1)


def _prepare(service: str) -> Callable[[], bool]:
    if service == Service.CAPTURE:
        from webapp.monitoring.capture import Capture

        return Capture().step
    from webapp.monitoring.analysis import Analysis

    analysis = Analysis()
    analysis.warm_up()
    return analysis.step
