from collections.abc import Iterator
from typing import Any

from django.core.management.base import CommandParser

from webapp.core import commands
from webapp.jobs.runner import run_here
from webapp.labeling.sources.review import twin_conflicts
from webapp.probe.upkeep import draft_check
from webapp.samples import datasets
from webapp.samples.models import Sample, Status


class Command(commands.ReportingCommand):
    help = (
        "Embed a dataset's pictures, then list likely wrong labels and near-duplicates whose labels conflict."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--dataset", required=True)

    def run(self, options: dict[str, Any]) -> dict[str, Any]:
        dataset = datasets.named(options["dataset"])
        with commands.progress_bar() as progress:
            run_here(draft_check(dataset), progress)
        return {
            "likely_wrong": [
                _described(one.sample) | {"rival": one.rival, "lead": one.lead}
                for one in dataset.doubts.all().likely_wrong().select_related("sample")
            ],
            "near_duplicates": [
                list(map(_described, Sample.objects.filter(pk__in=ids)))
                for ids in twin_conflicts(dataset).values()
            ],
            "disputed": list(map(_described, dataset.samples.filter(status=Status.DISPUTED))),
        }

    def describe(self, result: dict[str, Any]) -> Iterator[str]:
        for one in result["likely_wrong"]:
            remark = " (a test image)" if one["is_test"] else ""
            yield "{path}: labelled {label}, may be {rival} ({lead:+.2f})".format(**one) + remark
        for group in result["near_duplicates"]:
            yield "Near-duplicates: " + "; ".join("{path} is {label}".format(**one) for one in group)
        yield from ("{path} is disputed.".format(**one) for one in result["disputed"])
        yield "Likely wrong: {:,}. Conflicting near-duplicates: {:,}. Disputed: {:,}.".format(
            *map(len, result.values())
        )


def _described(sample: Sample) -> dict[str, Any]:
    return {
        "sample": sample.pk,
        "path": sample.path,
        "label": sample.label,
        "is_test": bool(sample.is_reserved),
    }
