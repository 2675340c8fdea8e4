"""Proposing references for a target."""

from functools import lru_cache
from pathlib import Path

from ml.cloud_removal import scenes
from ml.cloud_removal.grids import Layer
from ml.cloud_removal.ranking import Match, match_references
from ml.errors import InputError
from webapp.satellite.models import Scene


def matches_for(target: Scene) -> dict[Scene, Match]:
    """A scene of the target's own date has the same cloud, so it is left out."""
    others = [
        one for one in target.site.scenes.exclude(pk=target.pk) if not one.date or one.date != target.date
    ]
    first, *rest = (_glance(scene.path, scene.mask_path) for scene in (target, *others))
    return dict(zip(others, match_references(first, rest), strict=True))


def proposed_for(target: Scene) -> list[Scene]:
    if proposed := [scene for scene, match in matches_for(target).items() if match.is_proposed]:
        return proposed
    raise InputError(
        f"No other date of the site is clear both where {target} is clear and where it is cloudy. "
        "Add clearer dates, or choose the references yourself."
    )


@lru_cache(100)
def _glance(path: Path, mask: Path | None) -> Layer:
    with scenes.open_scene(scenes.Scene(path, mask)) as reader:
        return reader.glance()
