from typing import Any

from django.conf import settings

from webapp.core import commands
from webapp.core.processes import stop_on_signals
from webapp.serving import scheduler


class Command(commands.Command):
    help = "Run the scheduler alone, with the cameras' capture and analysis, for a team."

    def handle(self, *args: Any, **options: Any) -> None:
        commands.require_broker()
        settings.PUBLIC_URL = settings.PUBLIC_URL or "http://127.0.0.1:8000"
        with scheduler.sole_right():
            scheduler.run(stop_on_signals())
