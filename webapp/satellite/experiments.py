"""Launching the paper's experiment."""

from collections.abc import Sequence
from datetime import date

from ml.errors import InputError
from webapp.accounts.models import User
from webapp.jobs import queue
from webapp.jobs.models import Job
from webapp.satellite.models import Scene, Site
from webapp.satellite.reconstructions import checked_references

MAX_REFERENCES = 4
# For choosing dates, a tenth of cloud weighs as much as this many days.
DAYS_PER_TENTH = 100
METHOD_TITLES = {
    "gp": "Paper's GP",
    "forest": "Random forest",
    "interpolation": "Time interpolation",
    "local": "Local GP (default)",
}
PICTURES = {"truth": "Truth", "hidden": "Simulated cloud", **METHOD_TITLES}


def draft(
    site: Site, target: Scene | None, references: Sequence[Scene] | None, user: User | None, seed: int = 0
) -> Job:
    """Left out, the target is a clear date mid-series, and the references those around it."""
    dated = list(site.scenes.exclude(date=None))
    if len({scene.date for scene in dated}) < 2:
        raise InputError("The experiment needs scenes of two dates. Add scenes, or give them their dates.")
    target = target or _clear_and_near(dated, day_of(dated[len(dated) // 2]))[0]
    if references is None:
        others = [scene for scene in dated if scene.date != target.date]
        nearest = _clear_and_near(others, day_of(target))
        # A date that is mostly cloud would leave no ground that all dates show.
        references = ([one for one in nearest if (one.cloud_share or 0) < 0.5] or nearest[:1])[
            :MAX_REFERENCES
        ]
    ids = checked_references(target, references)
    if len(ids) > MAX_REFERENCES:
        raise InputError(f"The experiment takes at most {MAX_REFERENCES} references, as the paper does.")
    for scene in (target, *references):
        day_of(scene)
    if seed < 0:
        raise InputError("The seed must be 0 or more.")
    parameters = {"target": target.pk, "references": ids, "seed": seed}
    return queue.draft("cloud_experiment", f"The paper's experiment on {site}, {target}", parameters, user)


def day_of(scene: Scene) -> date:
    if scene.date is None:
        raise InputError(f"{scene} has no date, which the experiment needs. Set it on the scene's page.")
    return scene.date


def _clear_and_near(scenes: Sequence[Scene], day: date) -> list[Scene]:
    return sorted(
        scenes, key=lambda one: abs((day_of(one) - day).days) + 10 * DAYS_PER_TENTH * (one.cloud_share or 0)
    )
