import io
import json
import re
from uuid import uuid4

from tests.pictures import write_pictures
from webapp.importing.images import Destination, import_folder
from webapp.importing.weather import import_weather
from webapp.jobs.claim import Claim
from webapp.jobs.models import Job, Status
from webapp.jobs.runner import run_handler
from webapp.samples.models import Sample
from webapp.weather.logs.mapping import Mapping
from webapp.weather.logs.reader import read_log
from webapp.weather.zones import zone_named


def work_off_queue():
    """Run the queued jobs' real handlers in this process. tests/system covers real workers."""
    while job := Job.objects.filter(status=Status.QUEUED).order_by("id").first():
        run_handler(Claim.take(job.pk, "test"))


def import_log(text, station="Kashgar", timezone="UTC", **options):
    return import_weather(io.BytesIO(text.encode()), "log.csv", station, timezone, **options)


def read(content, timezone="Europe/Berlin", /, **mapping):
    content = content if isinstance(content, bytes) else content.encode()
    return read_log(io.BytesIO(content), "Here", zone_named(timezone), Mapping.of(mapping))


def figure(response, name):
    return json.loads(re.search(rf'<script id="{name}-data"[^>]*>(.*?)</script>', response.text)[1])


def import_unlabelled(folder, count):
    import_folder(
        write_pictures(folder, *(f"n{number:03}.jpg" for number in range(count))), Destination("skies", "sky")
    )
    return list(Sample.objects.order_by("pk"))


def give(client, sample, label, **more):
    return client.post("/api/v1/labels/", {"sample": sample.pk, "label": label, **more}, "application/json")


def undo(client, given):
    return client.post(f"/api/v1/labels/{given.json()['uuid']}/undo/")


def take(client, whole=False, hold=True, **wish):
    """From the queue of "skies", as a new visit unless `wish` names one."""
    wish = {"dataset": "skies", "visit": str(uuid4()), **wish}
    answer = client.post("/api/v1/queue/", wish, "application/json").json()
    if not hold:
        take(client, count=0, release=wish["visit"])
    return answer if whole else answer["results"]
