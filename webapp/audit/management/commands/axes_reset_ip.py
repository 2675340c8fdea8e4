from typing import Any

from axes.management.commands import axes_reset_ip
from django.core.management import CommandError

from webapp.accounts.lockouts import counted_address
from webapp.audit.models import Entry
from webapp.audit.recorder import note_command


class Command(axes_reset_ip.Command):
    help = "Lift the sign-in locks at some addresses."

    def handle(self, *args: Any, **options: Any) -> None:
        options["ip"] = [_counted(one) for one in options["ip"]]
        super().handle(*args, **options)
        note_command(
            "axes_reset_ip", action=Entry.Action.DELETED, kind="sign-in locks", name=" ".join(options["ip"])
        )


def _counted(text: str) -> str:
    try:
        return counted_address(text)
    except ValueError:
        raise CommandError(f"{text!r} is not an IP address.") from None
