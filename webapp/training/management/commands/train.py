from collections.abc import Iterator
from typing import Any

from django.core.management.base import CommandParser

from ml.networks.catalog import NETWORKS, PRESETS
from webapp.core import commands
from webapp.jobs.runner import run_here
from webapp.samples import datasets
from webapp.training.models import ModelVersion
from webapp.training.runs import draft_run


class Command(commands.ReportingCommand):
    help = "Train a model on a dataset's present labels, and score it on held-out images."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--dataset", required=True)
        parser.add_argument("--model", required=True, choices=NETWORKS)
        parser.add_argument(
            "--preset", choices=PRESETS, default="", help="Default: paper on a GPU, else quick."
        )
        parser.add_argument("--epochs", type=int, help="Default: the preset's.")
        parser.add_argument("--seed", type=int, default=0)

    def run(self, options: dict[str, Any]) -> dict[str, Any]:
        dataset = datasets.named(options["dataset"])
        job = draft_run(dataset, options["model"], options["preset"], options["epochs"], options["seed"])
        with commands.progress_bar() as progress:
            version = ModelVersion.objects.get(pk=run_here(job, progress).result["model"])
        described = {name: version.card[name] for name in ("preset", "classes", "metrics")}
        return {"model": version.pk, **described, "cannot_predict": version.cannot_predict}

    def describe(self, result: dict[str, Any]) -> Iterator[str]:
        scores = "accuracy {accuracy:.3f} and weighted F1 {weighted_f1:.3f} on {test_images:,} test images"
        yield f"Model {result['model']}: {scores.format(**result['metrics'])}."
        if result["cannot_predict"]:
            yield f"It cannot predict {', '.join(result['cannot_predict'])}: it had too few examples of them."
