"""The demo's cameras, which replay its synthetic pictures: first as their history, and then live."""

from collections.abc import Iterator
from itertools import cycle

from django.utils import timezone

from webapp.demo.places import CAMERA, SKIES
from webapp.importing.images import Destination
from webapp.monitoring import cameras, frames
from webapp.monitoring.models import Camera, Deployment, Frame, Outcome, Source
from webapp.samples.models import Sample

INTERVAL_SECONDS = 5
# Few enough that none is dropped as stale.
HISTORY_AT_ONCE = 20


class DemoCameras:
    def __init__(self) -> None:
        self.films: dict[str, Iterator[Sample]] = {}

    def send_frames(self) -> None:
        deployed = set(Deployment.objects.values_list("task", flat=True))
        if Frame.objects.filter(outcome=Outcome.WAITING).exists():
            return
        for place in (one for one in (CAMERA, SKIES) if one.task in deployed):
            camera = Camera.objects.filter(name=place.station).first() or _add(place)
            samples = Sample.objects.all().filter(dataset__name=place.dataset).oldest_first()
            last = camera.watch.received_until
            if not camera.is_active or (last and (timezone.now() - last).total_seconds() < INTERVAL_SECONDS):
                continue
            if history := (samples.filter(captured_at__gt=last) if last else samples)[:HISTORY_AT_ONCE]:
                for sample in history:
                    frames.receive(camera, sample.file_path.read_bytes(), sample.captured_at)
            else:
                # The pictures of the last hours, which came without labels, forwards and then backwards.
                recent = list(samples.filter(path__regex="^[^/]*$")) or list(samples)
                film = self.films.setdefault(place.task, cycle(recent[-2:0:-1] + recent))
                frames.receive(camera, next(film).file_path.read_bytes())


def _add(place: Destination) -> Camera:
    # Their history has a frame every few minutes, which must not count as gaps.
    settings = {"name": place.station, "station": place.station, "task": place.task, "interval_s": 300}
    return cameras.save(Camera(), settings | {"source": Source.PUSH})
