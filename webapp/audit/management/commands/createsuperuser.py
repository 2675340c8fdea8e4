from typing import Any

from django.contrib.auth.management.commands import createsuperuser

from webapp.audit.recorder import watching_command


class Command(createsuperuser.Command):
    def handle(self, *args: Any, **options: Any) -> Any:
        with watching_command("createsuperuser"):
            return super().handle(*args, **options)
