from collections.abc import Iterator
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser

from ml.starter.card import FOLDER
from ml.tasks import SANDSTORM
from ml.training.examples import Example
from webapp.core import commands
from webapp.importing.files import files_under


class Command(commands.ReportingCommand):
    help = "Train the starter model that ships with skysift. For its developers: admins use `train`."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("path", type=Path, metavar="PATH", help="Holds the folders sandstorm and other.")
        parser.add_argument(
            "--out", type=Path, default=FOLDER, metavar="DIR", help="Default: the shipped one."
        )

    def run(self, options: dict[str, Any]) -> dict[str, Any]:
        # Imported late, so that --help does not wait for torch.
        from ml.starter.training import train_starter

        examples = [
            Example(path, label=key)
            for key in SANDSTORM.class_keys
            for path in files_under(options["path"] / key)
        ]
        with commands.progress_bar() as progress:
            return train_starter(examples, options["out"], settings.WEIGHTS_DIR, progress)

    def describe(self, result: dict[str, Any]) -> Iterator[str]:
        yield f"Cross-validated weighted F1: {result['cross_validation']['weighted_f1']:.3f}"
