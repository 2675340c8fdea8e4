from collections.abc import Iterator
from typing import Any

from django.core.management.base import CommandParser

from ml.networks.catalog import AUTO_MINUTES, MODEL_CHOICES
from webapp.core import commands
from webapp.jobs.runner import run_here
from webapp.training.management.training_command import TrainingCommand
from webapp.training.models import ModelVersion
from webapp.training.runs import draft_run


class Command(TrainingCommand):
    help = "Train a model on a dataset's present labels, and score it on held-out images."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--model", required=True, choices=MODEL_CHOICES)
        parser.add_argument(
            "--minutes", type=float, help=f"The time budget of auto. Default: {AUTO_MINUTES}."
        )
        parser.add_argument("--folds", type=int, help="Also cross-validate in this many grouped folds.")

    def run(self, options: dict[str, Any]) -> dict[str, Any]:
        job = draft_run(
            **self.shared(options), **{name: options[name] for name in ("model", "minutes", "folds")}
        )
        with commands.progress_bar() as progress:
            version = ModelVersion.objects.get(pk=run_here(job, progress).result["model"])
        assert version.snapshot is not None
        return {
            "model": version.pk,
            **{
                name: version.card[name]
                for name in ("network", "preset", "classes", "metrics", "candidates", "forms")
            },
            "cannot_predict": version.cannot_predict,
            "few_examples": version.few_examples,
            **self.split_report(version.snapshot),
        }

    def describe(self, result: dict[str, Any]) -> Iterator[str]:
        metrics = result["metrics"]

        def score(name: str) -> str:
            return "{:.3f} ({:.3f} to {:.3f})".format(metrics[name], *metrics["intervals"][name])

        yield (
            f"Model {result['model']}: accuracy {score('accuracy')} and weighted F1 {score('weighted_f1')} "
            f"on {metrics['test_images']:,} test images."
        )
        if metrics["folds"]:
            yield "Accuracy over the folds: {mean:.3f}, deviation {deviation:.3f}.".format(
                **metrics["folds"]["accuracy"]
            )
        if result["cannot_predict"]:
            yield f"It cannot predict {', '.join(result['cannot_predict'])}: it had too few examples of them."
        if few := ", ".join(f"{count} {key}" for key, count in result["few_examples"].items()):
            yield f"It learnt from only {few}. Label more of them."
