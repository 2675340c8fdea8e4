"""What one file is, before the database hears of it. Several threads do this at once."""

import hashlib
import io
from dataclasses import dataclass, field
from datetime import timedelta, tzinfo

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from ml.errors import InputError
from ml.images import decode
from ml.tasks import Task
from ml.training.copies import thumbprint
from webapp.core.names import printable
from webapp.importing.capture_time import Clock, TimePattern, capture_time, seconds_into_video
from webapp.importing.folders import place
from webapp.importing.unpacking import Item
from webapp.samples.models import Sample
from webapp.samples.thumbprints import DECODED_SIDE
from webapp.weather.zones import to_utc

NO_ZONE = (
    "The time is not used, as its zone is unknown or daylight saving blurs it. Import again with a zone."
)
NO_STATION = "There is a time but no station, so no weather. Import again with a station."
REAL_TIME = "It is timed from its video's name, as if that ran in real time and were no time-lapse."
NO_MATCH = "Your pattern gives no time for its path."


@dataclass
class Examined:
    path: str
    refusal: str = ""
    # Its `label` is its folder's.
    draft: Sample | None = None
    thumbprint: bytes = b""
    notes: list[str] = field(default_factory=list)
    # Until it is stored.
    content: bytes = b""


@dataclass(frozen=True)
class Examiner:
    task: Task
    folder: str
    zone: tzinfo | None
    has_station: bool
    pattern: TimePattern | None

    def examine(self, item: Item) -> Examined:
        file, result = item.file, Examined(printable(item.file.path), item.refusal)
        if result.refusal:
            return result
        try:
            result.content = file.read()
            picture = decode(io.BytesIO(result.content), DECODED_SIDE)
        except InputError as error:
            is_listing = result.path.lower().endswith("labels.csv")
            return Examined(result.path, f"{error}{' Labels go in with import_labels.' * is_listing}")
        root = self.folder if file.root is None else file.root
        label, split, unknown_folder = place(file.path, root, self.task)
        sha256, result.thumbprint = hashlib.sha256(result.content).hexdigest(), thumbprint(picture)
        draft = result.draft = Sample(sha256=sha256, path=result.path, label=label, split=split)
        result.notes += filter(None, [printable(item.note)])
        if clock := capture_time(f"{root}/{file.path}", picture, self.pattern):
            result.notes += self._time(draft, clock, file.path)
        if self.pattern and draft.clock_source != "pattern":
            result.notes.append(NO_MATCH)
        if unknown_folder:
            result.notes.append(f"The folder {printable(unknown_folder)!r} was not taken as a class.")
        return result

    def _time(self, draft: Sample, clock: Clock, path: str) -> list[str]:
        """Gives what there is to say about it. A video's name is taken for the time of its first frame."""
        elapsed, start = timedelta(seconds=seconds_into_video(path)), to_utc(clock.time, self.zone)
        draft.captured_at, shown = start and start + elapsed, clock.time + elapsed
        if draft.captured_at and to_utc(shown, self.zone) != draft.captured_at:
            # Daylight saving changed during the video.
            shown = draft.captured_at.astimezone(self.zone)
        draft.clock, draft.clock_source = shown.isoformat(), clock.source
        return [
            *[REAL_TIME] * bool(elapsed),
            *([] if start and self.has_station else [NO_STATION if start else NO_ZONE]),
        ]


def stored(one: Examined) -> Examined:
    if one.draft and not default_storage.exists(one.draft.file_name):
        default_storage.save(one.draft.file_name, ContentFile(one.content))
    one.content = b""
    return one
