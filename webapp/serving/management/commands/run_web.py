from typing import Any

from django.core.management.base import CommandParser

from webapp.core import commands
from webapp.core.processes import stop_on_signals
from webapp.serving import web


class Command(commands.Command):
    help = "Run the web server alone, for a team."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--host", default="127.0.0.1", help="The address to listen on. Default: 127.0.0.1."
        )
        web.add_port(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        commands.require_broker()
        stop = stop_on_signals()
        with web.serving(options["host"], options["port"]) as address:
            web.announce(address)
            stop.wait()
