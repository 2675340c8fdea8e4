"""What every skysift command shares: a ready database, --json, a progress bar and plain errors."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandError, CommandParser
from tqdm import tqdm

from ml.errors import InputError
from ml.progress import Progress, Step
from webapp.core import data_folder, json_output
from webapp.core.outages import DATABASE_ERRORS, cause_of

INTERRUPTED = 130

# Its own lock starts a second process, which warns of a leak whenever ours is killed.
tqdm.set_lock(threading.RLock())


class Command(BaseCommand):
    requires_system_checks = []
    suppressed_base_arguments = {"--settings", "--pythonpath", "--version", "--verbosity", "--force-color"}

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> CommandParser:
        return super().create_parser(prog_name, subcommand, allow_abbrev=False, **kwargs)

    def execute(self, *args: Any, **options: Any) -> str | None:
        try:
            data_folder.migrate()
            return super().execute(*args, **options)
        except DATABASE_ERRORS as error:
            raise CommandError(_in_words(error), returncode=os.EX_TEMPFAIL) from error
        except (InputError, OSError, MemoryError) as error:
            raise CommandError(_in_words(error)) from error
        except KeyboardInterrupt:
            raise CommandError("Interrupted.", returncode=INTERRUPTED) from None


def _in_words(error: Exception) -> str:
    if isinstance(error, InputError):
        return str(error)
    detail = str(error).partition("\n")[0]
    if isinstance(error, OSError) and error.filename:
        detail = f"{error.filename}: {error.strerror}."
    return f"{cause_of(error)} {detail}".strip()


def require_broker() -> None:
    if not settings.BROKER_URL:
        raise InputError("Separate processes need Redis. Set SKYSIFT_BROKER_URL, or use `serve`.")


class ReportingCommand(Command):
    """`run` does the work and gives the JSON document; `describe` puts that in words."""

    # Set by `run` when there is a result to print, but the command must still fail.
    failure: InputError | None = None

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--json", action="store_true", help="Print one JSON document.")

    def run(self, options: dict[str, Any]) -> Any:
        raise NotImplementedError

    def describe(self, result: Any) -> Iterator[str]:
        raise NotImplementedError

    def handle(self, *args: Any, **options: Any) -> None:
        result = self.run(options)
        # Only for a reader, as indenting is five times slower.
        indent = 1 if self.stdout.isatty() else None
        if options["json"]:
            for piece in json_output.pieces(result, indent):
                self.stdout.write(piece, ending="")
            self.stdout.write("")
        else:
            self.stdout.write("\n".join(self.describe(result)))
        if self.failure:
            raise self.failure


@contextmanager
def progress_bar() -> Iterator[Progress]:
    layout = "{percentage:3.0f}%|{bar}| {elapsed}<{remaining} {desc}"
    # A log file gets a line now and then, not one for every step.
    interval = 0.2 if sys.stderr.isatty() else 10
    with tqdm(total=1.0, bar_format=layout, mininterval=interval, miniters=0, smoothing=0, delay=0.5) as bar:

        def show(step: Step) -> None:
            if step.log:
                bar.write(step.log, file=sys.stderr)
            bar.set_description_str(step.stage, refresh=False)
            bar.update(min(step.fraction, 0.999) - bar.n)

        yield show
        bar.n = 1.0
