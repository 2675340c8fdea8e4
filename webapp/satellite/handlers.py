"""Runs in a worker, never in the web process."""

from dataclasses import asdict
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np

from ml.cloud_removal import preview
from ml.cloud_removal.colours import Colours
from ml.cloud_removal.paper.experiment import run_experiment
from ml.cloud_removal.paper.setting import set_up
from ml.cloud_removal.pipeline import remove_clouds
from ml.cloud_removal.stack import open_stack
from ml.cloud_removal.terms import FILLED
from ml.progress import within
from webapp.core.storage import store_folder
from webapp.jobs.claim import Claim
from webapp.satellite import pictures
from webapp.satellite.experiments import day_of
from webapp.satellite.models import NO_MASK, Experiment, Reconstruction, Scene
from webapp.satellite.references import proposed_for


def reconstruct(claim: Claim) -> None:
    method, out = claim.job.parameters["method"], claim.job.kept / "result"
    target, references = _scenes(claim)
    summary = remove_clouds(
        target.source, [one.source for one in references], out, method, progress=claim.progress
    )
    for name, path in (("cloudy.png", target.path), ("filled.png", out / FILLED)):
        preview.picture(path, target.calibration, pictures.WHOLE_SIDE, stretch_like=out / FILLED).save(
            out / name
        )
    _publish(
        claim,
        Reconstruction,
        references,
        out,
        target=target,
        method=method,
        mask=target.mask or NO_MASK,
        summary=asdict(summary),
    )


def experiment(claim: Claim) -> None:
    seed, out = claim.job.parameters["seed"], claim.job.scratch / "result"
    target, references = _scenes(claim)
    days = [(day_of(scene) - day_of(target)).days for scene in references]
    with open_stack(target.source, [one.source for one in references]) as stack:
        setting = set_up(stack, days, seed, within(claim.progress, 0, 0.1))
    figures, fills = run_experiment(setting, seed, within(claim.progress, 0.1, 1))
    truth, colours = setting.tile.target, Colours.named(setting.bands).true
    out.mkdir()
    for name, values in {"truth": truth, "hidden": np.where(setting.holes, 1, truth), **fills}.items():
        preview.paint(values[colours], preview.stretch_of(truth[colours])).save(out / f"{name}.png")
    figures |= {"dates": list(map(str, references)), "size": setting.tile.shape[::-1]}
    _publish(claim, Experiment, references, out, target=target, figures=figures)


def _scenes(claim: Claim) -> tuple[Scene, list[Scene]]:
    target, ids = Scene.objects.get(pk=claim.job.parameters["target"]), claim.job.parameters["references"]
    return target, proposed_for(target) if ids is None else list(Scene.objects.filter(pk__in=ids))


def _publish(
    claim: Claim, kind: type[Reconstruction | Experiment], references: list[Scene], out: Path, **fields: Any
) -> None:
    name = kind.__name__.lower()
    with claim.finishing() as outcome:
        result = kind.objects.create(job=claim.job, folder=f"{name}s/{uuid4()}", **fields)
        result.references.set(references)
        store_folder(out, result.folder)
        outcome.update({name: result.pk, "url": result.get_absolute_url()})
