from typing import Any

from axes.management.commands import axes_reset

from webapp.audit.models import Entry
from webapp.audit.recorder import note_command


class Command(axes_reset.Command):
    help = "Lift every sign-in lock."

    def handle(self, *args: Any, **options: Any) -> None:
        super().handle(*args, **options)
        note_command("axes_reset", action=Entry.Action.DELETED, kind="sign-in locks", name="all")
