from datetime import date
from typing import Any

from django.core.management.base import CommandParser

from ml.networks.catalog import PRESETS
from webapp.core import commands
from webapp.samples import datasets
from webapp.training.models import Snapshot
from webapp.training.snapshots import SPLIT_CHOICES


class TrainingCommand(commands.ReportingCommand):
    """The options and the report that `train` and `study` share."""

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--dataset", required=True)
        parser.add_argument(
            "--preset", choices=PRESETS, default="", help="Default: paper on a GPU, else quick."
        )
        parser.add_argument("--epochs", type=int, help="Default: the preset's.")
        parser.add_argument("--seed", type=int, default=0)
        parser.add_argument("--split", choices=SPLIT_CHOICES, default="groups")
        parser.add_argument(
            "--test-from", type=date.fromisoformat, metavar="DATE", help="Split by time, at this day."
        )

    def shared(self, options: dict[str, Any]) -> dict[str, Any]:
        given = {name: options[name] for name in ("preset", "epochs", "seed", "split", "test_from")}
        return {"dataset": datasets.named(options["dataset"]), **given}

    def split_report(self, snapshot: Snapshot) -> dict[str, Any]:
        """A doubtful split is also told on standard error, where it is seen with --json."""
        leaked = [{"path": item.sample.path, "reason": item.leak} for item in snapshot.leaks]
        if snapshot.may_flatter:
            self.stderr.write(snapshot.get_split_method_display())
        if leaked:
            example = "{path}: {reason}".format(**leaked[0])
            self.stderr.write(
                f"The split leaks. Test images left out of the score: {len(leaked):,}. {example}"
            )
        return {"split": snapshot.split_method, "leaked": leaked}
