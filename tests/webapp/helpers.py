import io
import json
import re

from webapp.importing.weather import import_weather
from webapp.jobs.claim import Claim
from webapp.jobs.models import Job, Status
from webapp.jobs.runner import run_handler


def work_off_queue():
    """Run the queued jobs' real handlers in this process. tests/system covers real workers."""
    while job := Job.objects.filter(status=Status.QUEUED).order_by("id").first():
        run_handler(Claim.take(job.pk, "test"))


def import_log(text, station="Kashgar", timezone="UTC", **options):
    return import_weather(io.BytesIO(text.encode()), "log.csv", station, timezone, **options)


def figure(response, name):
    return json.loads(re.search(rf'<script id="{name}-data"[^>]*>(.*?)</script>', response.text)[1])
