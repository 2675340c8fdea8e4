import sys
from importlib import import_module

from django.apps import AppConfig

# Django REST framework loads these if they are installed, 15 MB in all, for features that skysift lacks.
UNUSED_BY_THE_API = ("django.contrib.postgres", "markdown", "pygments", "requests")


class CoreConfig(AppConfig):
    name = "webapp.core"

    def ready(self) -> None:
        hidden = [name for name in UNUSED_BY_THE_API if name not in sys.modules]
        sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
        import_module("rest_framework.compat")
        for name in hidden:
            del sys.modules[name]
