"""Long jobs. They run in a worker, never in the web process."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any
from uuid import uuid4

from django.conf import settings
from django.core.paginator import Paginator
from django.template.loader import render_to_string

from ml.errors import InputError
from ml.inference.choosing import speed_up
from ml.inference.forms import ONNX_FILES
from ml.progress import within
from ml.training import examples
from ml.training.card import CARD_FILE, Card, damaged
from ml.training.run import score, train
from ml.training.trained import Trained
from webapp.core.storage import store_folder
from webapp.jobs.claim import Claim
from webapp.training import archives
from webapp.training.models import ModelVersion, Prediction, Snapshot, SnapshotItem, Split
from webapp.training.run_inputs import Items, config_of, items_of, splits_of
from webapp.training.views import model_context


def train_model(claim: Claim) -> None:
    snapshot = Snapshot.objects.get(pk=claim.job.parameters["snapshot"])
    items, folder = items_of(snapshot), claim.job.scratch / "model"
    config = replace(config_of(claim.job, snapshot), cache_file=settings.ENCODING_CACHE)
    card, results = train(config, splits_of(items, config.network == "probe"), folder, claim.progress)
    with claim.finishing() as outcome:
        outcome.update(_publish(claim, card, snapshot.dataset.task, snapshot, items[Split.TEST], results))


def receive_model(claim: Claim) -> None:
    """An uploaded model is timed on this machine, and scored on a dataset here if one was chosen."""
    job, folder = claim.job, claim.job.scratch / "model"
    card, task = archives.unpack(job.kept / archives.UPLOADED, folder)
    snapshot = Snapshot.objects.filter(pk=job.parameters["snapshot"]).first()
    items = items_of(snapshot)
    seen = archives.pictures_seen(folder)
    for item in items[Split.TEST]:
        item.leak = item.leak or "The model has learnt from this picture." * (item.sample.sha256 in seen)
    if snapshot and all(item.leak for item in items[Split.TEST]):
        raise InputError(
            f"The model has learnt from all test pictures of {snapshot.dataset}. Choose no dataset."
        )
    splits, trained = splits_of(items), Trained.load(folder, card)
    card = speed_up(
        card, trained, trained, splits.train, _unseen(items, seen), folder, within(claim.progress, 0, 0.7)
    )
    card.save(folder)
    results: list[examples.Prediction] = []
    if snapshot:
        card, results = score(folder, splits.test, within(claim.progress, 0.7, 1))
        card.save(folder)
    with claim.finishing() as outcome:
        SnapshotItem.objects.bulk_update([item for item in items[Split.TEST] if item.leak], ["leak"])
        outcome.update(_publish(claim, card, task, snapshot, items[Split.TEST], results))


def speed_up_model(claim: Claim) -> None:
    """For a model from an earlier release, or after a move to another machine."""
    version, folder = ModelVersion.objects.get(pk=claim.job.parameters["model"]), claim.job.scratch
    card, items = Card.load(version.path), items_of(version.snapshot)
    splits = splits_of(items)
    trained = Trained.load(version.path, card)
    # A classifier that was refitted knows its validation pictures, and would hide what rounding costs.
    validation = [] if card.recipe.get("refit") else splits.validation
    if version.is_uploaded:
        validation = _unseen(items, archives.pictures_seen(version.path))
    timed = speed_up(card, trained, trained, splits.train, validation, folder, claim.progress, card.forms)
    timed.save(folder)
    with claim.finishing() as outcome:
        for name in (*ONNX_FILES.values(), CARD_FILE):
            if (folder / name).exists():
                (folder / name).replace(version.path / name)
        ModelVersion.objects.filter(pk=version.pk).update(card=asdict(timed))
        outcome.update(model=version.pk, url=version.get_absolute_url())


def _unseen(items: Items, seen: set[str]) -> list[examples.Example]:
    return [item.example() for item in items[Split.VALIDATION] if item.sample.sha256 not in seen]


def _check_that_it_shows(version: ModelVersion) -> None:
    """A card that was edited by hand must not break the list of models for everyone."""
    try:
        archives.card_text(version)
        render_to_string("training/model.html", model_context(version))
        render_to_string("training/list.html", {"page": Paginator([version], 1).page(1)})
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise damaged(error) from None


def _publish(
    claim: Claim,
    card: Card,
    task: str,
    snapshot: Snapshot | None,
    tested: Sequence[SnapshotItem],
    results: Sequence[examples.Prediction],
) -> dict[str, Any]:
    version = ModelVersion.objects.create(
        task=task,
        snapshot=snapshot,
        job=claim.job,
        folder=f"models/{uuid4()}",
        card=asdict(card),
        is_uploaded=claim.job.kind == "receive_model",
    )
    Prediction.objects.bulk_create(
        Prediction.of(version, item.sample, result, truth=item.label)
        for item, result in zip(tested, results, strict=True)
        if not item.leak
    )
    if version.is_uploaded:
        _check_that_it_shows(version)
    store_folder(claim.job.scratch / "model", version.folder)
    return {"model": version.pk, "url": version.get_absolute_url()}
