"""Spells of trouble: one notice when each begins and one when it is over, however much it flaps."""

from collections.abc import Iterable
from datetime import timedelta
from typing import NamedTuple

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from webapp.monitoring import notices
from webapp.monitoring.models import Camera, Silence, Trouble

STAYS_AWAY = timedelta(minutes=1)


class Finding(NamedTuple):
    key: str
    title: str
    detail: str = ""
    camera: Camera | None = None


def report(finding: Finding) -> None:
    with transaction.atomic():
        trouble, _ = Trouble.objects.update_or_create(
            key=finding.key,
            ended_at=None,
            defaults={**finding._asdict(), "title": finding.title[:250], "absent_since": None},
        )
        _tell(trouble)


def reconcile(prefixes: tuple[str, ...], findings: Iterable[Finding]) -> None:
    """`findings` are all that is wrong now, among the troubles whose keys have one of `prefixes`."""
    now, found = timezone.now(), {one.key: one for one in findings}
    known = {one.key: one for one in Trouble.objects.filter(ended_at=None) if one.key.startswith(prefixes)}
    for key, finding in found.items():
        trouble = known.get(key)
        if not trouble or trouble.absent_since or (trouble.title, trouble.detail) != finding[1:3]:
            report(finding)
        else:
            _tell(trouble)
    for trouble in (one for key, one in known.items() if key not in found):
        if trouble.absent_since is None:
            trouble.absent_since = now
            trouble.save()
        elif now - trouble.absent_since >= _stays_away(trouble):
            with transaction.atomic():
                trouble.ended_at = now
                trouble.save()
                if trouble.is_told and (not trouble.camera or trouble.camera.is_active):
                    notices.of_trouble(trouble)


def present() -> QuerySet[Trouble]:
    return Trouble.objects.filter(ended_at=None, absent_since=None)


def _stays_away(trouble: Trouble) -> timedelta:
    """A single frame keeps a camera fresh for its patience, so that alone is no recovery."""
    return max(STAYS_AWAY, 2 * trouble.camera.patience) if trouble.camera else STAYS_AWAY


def _tell(trouble: Trouble) -> None:
    if trouble.is_told or (trouble.camera_id and Silence.objects.in_force().over(trouble.camera_id).exists()):
        return
    with transaction.atomic():
        trouble.is_told = True
        trouble.save()
        notices.of_trouble(trouble)
