from typing import Any

from django.contrib.auth.management.commands import changepassword

from webapp.audit.recorder import watching_command


class Command(changepassword.Command):
    def handle(self, *args: Any, **options: Any) -> Any:
        with watching_command("changepassword"):
            return super().handle(*args, **options)
