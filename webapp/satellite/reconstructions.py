from collections.abc import Sequence

from ml.cloud_removal.methods import DEFAULT_METHOD
from ml.errors import InputError
from webapp.accounts.models import User
from webapp.jobs import queue
from webapp.jobs.models import Job
from webapp.satellite.models import Scene


def launch(
    target: Scene, references: Sequence[Scene], user: User | None, method: str = DEFAULT_METHOD
) -> Job:
    # The form ticks its suggestions before the target is known.
    ids = sorted({scene.pk for scene in references} - {target.pk})
    if not ids:
        raise InputError("Choose at least one reference other than the target.")
    if any(scene.site_id != target.site_id for scene in references):
        raise InputError("The references must be scenes of the target's site.")
    parameters = {"target": target.pk, "references": ids, "method": method}
    return queue.enqueue(
        queue.draft("remove_clouds", f"Remove clouds from {target.site}, {target}", parameters, user)
    )


def suggest(scenes: Sequence[Scene]) -> tuple[Scene | None, list[Scene]]:
    """A partly cloudy target, and the four clearest dates near it."""
    target = max(
        (one for one in scenes if 0 < (one.cloud_share or 0) < 0.7),
        key=lambda one: one.cloud_share or 0,
        default=None,
    )

    def cost(scene: Scene) -> float:
        days = abs((scene.date - target.date).days) if target and target.date and scene.date else 0
        return (scene.cloud_share or 0) + days / 100

    return target, sorted((scene for scene in scenes if scene != target), key=cost)[:4]
