"""What forecasters do with an event, and sending frames to be labelled."""

from collections.abc import Sequence

from django.db import transaction
from django.utils import timezone

from ml.errors import InputError
from webapp.accounts.models import User
from webapp.importing.files import Incoming
from webapp.importing.images import Destination, import_images
from webapp.labeling.models import Priority
from webapp.monitoring.models import Camera, Entry, Event, Frame, Watch
from webapp.samples.models import Sample, Status, undeleted

Kind = Entry.Kind
ACTIONS = (Kind.ACKNOWLEDGE, Kind.COMMENT, Kind.CONFIRM, Kind.FALSE, Kind.END)
VERDICTS = {Kind.CONFIRM.value: Event.Verdict.CONFIRMED, Kind.FALSE.value: Event.Verdict.FALSE}
MAX_COMMENT = 2000
# Frames of one storm are much alike, so a few teach as much as all.
FRAMES_TO_LABEL = 12


def act(event: Event, kind: str, user: User, text: str = "") -> Event:
    """Doing again what is done already changes nothing, so two forecasters may click at once."""
    text = text.replace("\r\n", "\n").strip()
    if kind not in ACTIONS:
        raise InputError(f"The action must be one of: {', '.join(ACTIONS)}.")
    if len(text) > MAX_COMMENT or "\0" in text or (kind == Kind.COMMENT and not text):
        raise InputError(f"A comment needs 1 to {MAX_COMMENT:,} characters.")
    with transaction.atomic():
        watch = Watch.objects.select_for_update().get(camera=event.camera_id)
        event = Event.objects.select_for_update().get(pk=event.pk)
        before = (event.is_acknowledged, event.verdict, event.closed_at)
        event.is_acknowledged |= kind != Kind.COMMENT
        event.verdict = VERDICTS.get(kind, event.verdict)
        if kind == Kind.END and event.is_open:
            _end(event, watch)
        if before != (event.is_acknowledged, event.verdict, event.closed_at):
            event.save()
            event.log.create(kind=kind, text=text, author=user)
        elif text:
            event.log.create(kind=Kind.COMMENT, text=text, author=user)
    sent = Sample.objects.filter(undeleted(), pk__in=event.evidence.values("sample"))
    if kind in VERDICTS and not sent.exists():
        evidence = list(event.evidence.exclude(pk=event.peak_frame_id).order_by("time"))
        step = len(evidence) // FRAMES_TO_LABEL + 1
        send_to_labelling(event.camera, [event.peak_frame, *evidence[::step]], user)
    return event


def _end(event: Event, watch: Watch) -> None:
    if not event.can_be_ended:
        raise InputError(
            "The camera can see, so it will close this event itself. If it is wrong, mark it false."
        )
    event.closed_at, watch.tracker = timezone.now(), {}
    watch.save(update_fields=["tracker"])


def send_to_labelling(camera: Camera, frames: Sequence[Frame], user: User) -> list[Sample]:
    """They are copied into a dataset, beyond the reach of retention, and come first in its queue."""
    name = (
        camera.dataset.name if camera.dataset and not camera.dataset.deleted_at else f"{camera.task}-cameras"
    )
    named = {
        f"camera-{camera.pk}_{frame.time:%Y%m%dT%H%M%S}Z_{frame.digest}.jpg": frame
        for frame in frames
        if frame.has_picture
    }
    files = [Incoming(path, frame.file_path) for path, frame in named.items()]
    import_images(files, Destination(name, camera.task, camera.station.name, user=user), total=len(files))
    samples = []
    for frame in named.values():
        # By range, as LIKE would pass the index by.
        found = Sample.objects.filter(dataset__name=name, sha256__range=(frame.digest, f"{frame.digest}g"))
        if sample := found.first():
            Frame.objects.filter(pk=frame.pk).update(sample=sample)
            samples.append(sample)
    waiting = [Priority(sample=one) for one in samples if one.status == Status.OPEN]
    Priority.objects.bulk_create(waiting, ignore_conflicts=True)
    return samples
