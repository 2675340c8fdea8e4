import socket
from collections.abc import Iterator
from typing import Any

from django.core.management.base import CommandParser
from django.template.defaultfilters import filesizeformat

from ml.errors import InputError
from webapp.core import commands
from webapp.jobs.models import Worker
from webapp.serving import status


class Command(commands.ReportingCommand):
    help = "Show the workers, the queues and the disk. It fails if something is wrong."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument(
            "--here",
            action="store_true",
            help="Tell only whether a worker or the scheduler is alive on this machine.",
        )

    def run(self, options: dict[str, Any]) -> dict[str, Any]:
        if options["here"]:
            is_alive = Worker.objects.alive().filter(host=socket.gethostname()).exists()
            self.failure = None if is_alive else InputError("No worker is alive on this machine.")
            return {"alive": is_alive}
        report = status.report()
        if report["problems"]:
            self.failure = InputError(" ".join(report["problems"]))
        return report

    def describe(self, result: dict[str, Any]) -> Iterator[str]:
        if "alive" in result:
            yield f"This machine: {'alive' if result['alive'] else 'silent'}"
            return
        for one in result["workers"]:
            yield f"{one['name']}: {one['state']}, {one['device']}"
        for one in result["queues"]:
            yield "Queue {name}: {waiting} waiting, {running} running".format(**one)
        yield f"Disk: {filesizeformat(result['disk']['free_bytes'])} free"
