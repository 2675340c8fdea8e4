from typing import Any

from axes.management.commands import axes_reset_ip

from webapp.audit.models import Entry
from webapp.audit.recorder import note_command


class Command(axes_reset_ip.Command):
    help = "Lift the sign-in locks at some addresses."

    def handle(self, *args: Any, **options: Any) -> None:
        super().handle(*args, **options)
        note_command(
            "axes_reset_ip", action=Entry.Action.DELETED, kind="sign-in locks", name=" ".join(options["ip"])
        )
