"""How the live models are doing, and whether a camera has drifted from what its model knew."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from typing import NamedTuple

import numpy as np
from django.db.models import Exists, OuterRef
from django.utils import timezone

from ml.tasks import TASKS
from webapp.labeling.models import Label
from webapp.monitoring import days, troubles
from webapp.monitoring.judges import Judge, judges
from webapp.monitoring.models import STARTER, Camera, Day, Frame
from webapp.monitoring.troubles import Finding
from webapp.samples.models import undeleted
from webapp.training.models import Prediction, SnapshotItem

# The last week is compared with the four before it. Weather alone changes a single day more than this.
RECENT, BASELINE = timedelta(days=7), timedelta(days=28)
MIN_DAYS, MIN_FRAMES, MIN_LABELS = 5, 100, 20
CONFIDENCE_FALL, MIX_SHIFT, AGREEMENT_FALL = 0.1, 0.4, 0.15


@dataclass
class Sums:
    classes: tuple[str, ...]
    rows: list[np.ndarray] = field(default_factory=list)

    @property
    def counts(self) -> np.ndarray:
        return self._total()[days.columns(self.classes)]

    @property
    def frames(self) -> int:
        return int(self.counts.sum())

    @property
    def confidence(self) -> float | None:
        return float(self._total()[days.CONFIDENCE]) / self.frames if self.frames else None

    @property
    def mix(self) -> np.ndarray:
        return self.counts / max(self.frames, 1)

    @property
    def is_enough(self) -> bool:
        return len(self.rows) >= MIN_DAYS and self.frames >= MIN_FRAMES

    def _total(self) -> np.ndarray:
        return np.sum(self.rows, axis=0, dtype=float) if self.rows else np.zeros(len(days.COLUMNS))


@dataclass
class Comparison:
    camera: Camera
    recent: Sums
    before: Sums

    @property
    def can_tell(self) -> bool:
        return self.recent.is_enough and self.before.is_enough

    @property
    def drift(self) -> str:
        now, then = self.recent.confidence, self.before.confidence
        if not self.can_tell or now is None or then is None:
            return ""
        if then - now >= CONFIDENCE_FALL:
            return f"Mean confidence fell from {then:.0%} to {now:.0%}."
        shift = np.abs(self.recent.mix - self.before.mix).sum() / 2
        return f"The class of {shift:.0%} of the frames has changed." if shift >= MIX_SHIFT else ""


class Check(NamedTuple):
    time: datetime
    model_id: int
    agrees: bool


def by_day(task: str, since: date) -> dict[tuple[int, date], Sums]:
    """By model and UTC day, over all cameras."""
    sums: dict[tuple[int, date], Sums] = defaultdict(lambda: Sums(TASKS[task].class_keys))
    stored = Day.objects.filter(camera__task=task, date__gte=since).order_by("date", "model_id")
    for model_id, when, totals in stored.values_list("model_id", "date", "totals"):
        sums[model_id, when].rows.append(days.decoded(totals)[0])
    return {key: one for key, one in sums.items() if one.frames}


def comparisons(task: str, judge: Judge) -> list[Comparison]:
    today, classes = timezone.now().date(), TASKS[task].class_keys
    cameras = Camera.objects.filter(task=task, is_active=True)
    found = {one.pk: Comparison(one, Sums(classes), Sums(classes)) for one in cameras}
    stored = Day.objects.filter(
        camera__in=cameras, model_id=judge.model_id, date__gt=today - RECENT - BASELINE
    )
    for camera_id, when, totals in stored.values_list("camera", "date", "totals"):
        comparison = found[camera_id]
        (comparison.recent if when > today - RECENT else comparison.before).rows.append(
            days.decoded(totals)[0]
        )
    return list(found.values())


def checks(task: str, judge: Judge, since: datetime) -> list[Check]:
    """Pictures that a model judged and people then labelled, none of which it learnt from."""
    sent = Frame.objects.filter(sample__isnull=False, camera__task=task, model_id__isnull=False)
    rows = (
        sent.filter(undeleted("sample__dataset"))
        .exclude(sample__label="")
        .values_list("sample", "time", "model_id", "outcome", "sample__label")
    )
    found = {
        pk: Check(time, model_id or STARTER, given == label) for pk, time, model_id, given, label in rows
    }
    if version := judge.version:
        new = Label.objects.filter(
            undeleted("sample__dataset"), sample=OuterRef("sample"), created_at__gt=version.created_at
        )
        learnt = SnapshotItem.objects.filter(snapshot=version.snapshot_id, sample=OuterRef("sample"))
        scored = Prediction.objects.filter(Exists(new), ~Exists(learnt), version=version, is_test=False)
        columns = ("sample", "sample__captured_at", "sample__created_at", "label", "sample__label")
        for pk, taken, imported, given, label in scored.exclude(sample__label="").values_list(*columns):
            found.setdefault(pk, Check(taken or imported, version.pk, given == label))
    return sorted(one for one in found.values() if one.time >= since)


def agreement_drift(checks: Sequence[Check], judge: Judge) -> str:
    now = timezone.now()
    own = [one for one in checks if one.model_id == judge.model_id and one.time > now - RECENT - BASELINE]
    recent = [one.agrees for one in own if one.time > now - RECENT]
    before = [one.agrees for one in own if one.time <= now - RECENT]
    if min(len(recent), len(before)) < MIN_LABELS or np.mean(before) - np.mean(recent) < AGREEMENT_FALL:
        return ""
    return f"Agreement with new labels fell from {np.mean(before):.0%} to {np.mean(recent):.0%}."


def look_for_drift() -> None:
    troubles.reconcile(("drift",), _drifts())


def _drifts() -> Iterator[Finding]:
    advice = "Look at the camera's view, and label some of its frames."
    for task, judge in judges().items():
        for one in comparisons(task, judge):
            if one.drift:
                title = f"{one.camera} has drifted"
                yield Finding(f"drift camera {one.camera.pk}", title, f"{one.drift} {advice}", one.camera)
        if text := agreement_drift(checks(task, judge, timezone.now() - RECENT - BASELINE), judge):
            yield Finding(f"drift {task}", f"The {task} model has drifted", f"{text} Train it again.")
