"""Predicting in a worker or a command, never in the web process."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import batched
from pathlib import Path
from typing import Any

from PIL import Image

from ml.errors import InputError
from ml.images import decode
from ml.inference import forms
from ml.machine import cores
from ml.streams import ahead
from ml.tasks import TASKS
from ml.training.card import Card
from ml.training.examples import Prediction, Weather
from ml.training.model import Model, Seen
from webapp.jobs.claim import Claim
from webapp.training.models import ModelVersion

# One for each task's deployment, and one to try out.
_loaded = lru_cache(maxsize=len(TASKS) + 1)(Model.load)


def version_numbered(number: int) -> ModelVersion:
    if version := ModelVersion.objects.filter(pk=number).first():
        return version
    known = ", ".join(map(str, ModelVersion.objects.all()[:20])) or "none; run train first"
    raise InputError(f"There is no model {number}. Models: {known}.")


def warm_model(version: ModelVersion) -> Model:
    return _loaded(version.path, forms.fastest_here(version.path, Card(**version.card)))


def predict_files(
    model: Model, paths: Sequence[Path], weather_of: Callable[[Path, Image.Image], Weather]
) -> Iterator[Prediction | InputError]:
    """For each path, its prediction or why it is no picture. Each file is decoded once."""
    side = model.recipe.resize

    def read(path: Path) -> Seen | InputError:
        try:
            picture = decode(path, side)
        except InputError as error:
            return error
        return model.pixels(picture), weather_of(path, picture)

    for batch in ahead(lambda some: list(map(read, some)), batched(paths, forms.BATCH), cores()):
        results = iter(model.predict_batch([one for one in batch if not isinstance(one, InputError)]))
        yield from (one if isinstance(one, InputError) else next(results) for one in batch)


def described(path: str, result: Prediction) -> dict[str, Any]:
    return {"path": path, **{name: value for name, value in vars(result).items() if name != "attention"}}


def try_pictures(claim: Claim) -> None:
    given = claim.job.parameters
    version, names = ModelVersion.objects.get(pk=given["model"]), given["names"]
    paths = [claim.job.kept / str(number) for number in range(len(names))]
    results, rejected = [], []
    answers = predict_files(warm_model(version), paths, lambda path, picture: given["weather"])
    for name, answer in zip(names, answers, strict=True):
        if isinstance(answer, InputError):
            rejected.append({"path": name, "reason": str(answer)})
        else:
            results.append(
                described(name, answer) | {"attention": version.network.named_maps(answer.attention)}
            )
    with claim.finishing() as outcome:
        outcome.update(results=results, rejected=rejected)
