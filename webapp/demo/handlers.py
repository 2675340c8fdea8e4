"""Filling the demo's folder with synthetic data, through the same services that real data uses."""

from pathlib import Path

from django.urls import reverse

from ml.progress import Progress, Step, within
from ml.synthetic.camera import write_camera
from ml.synthetic.satellite import write_series
from ml.synthetic.sky import write_sky_station
from webapp.demo.places import CAMERA, SITE, SKIES
from webapp.importing.images import Destination, import_folder
from webapp.importing.weather import import_weather
from webapp.jobs import queue
from webapp.jobs.claim import Claim
from webapp.samples.models import Dataset
from webapp.satellite import reconstructions
from webapp.satellite.scenes import add_scenes
from webapp.training.runs import draft_run


def build_demo(claim: Claim) -> None:
    # The job's own time, so that a restart draws the same pictures and imports nothing twice.
    created, scratch = claim.job.created_at, claim.job.scratch
    end = created.replace(minute=created.minute // 10 * 10, second=0, microsecond=0)
    claim.progress(Step(0, "Drawing synthetic skies"))
    write_sky_station(scratch / "skies", end)
    _import(scratch / "skies", SKIES, within(claim.progress, 0.35, 0.5))
    claim.progress(Step(0.5, "Drawing a synthetic storm"))
    write_camera(scratch / "camera", end)
    _import(scratch / "camera", CAMERA, within(claim.progress, 0.8, 0.95))
    write_series(scratch / "satellite", end.date())
    target = reconstructions.usual_target(add_scenes(SITE, scratch / "satellite").added)
    assert target is not None, "The synthetic series has a cloudy date."
    with claim.finishing() as outcome:
        queue.enqueue(draft_run(Dataset.objects.get(name=SKIES.dataset), "mmfn", "quick"))
        queue.enqueue(draft_run(Dataset.objects.get(name=CAMERA.dataset), "macnn", "quick"))
        reconstructions.launch(target, None, user=None)
        outcome.update(url=reverse("monitor"))


def _import(folder: Path, to: Destination, progress: Progress) -> None:
    import_folder(folder / "images", to, progress)
    with (folder / "weather.csv").open("rb") as log:
        import_weather(log, "weather.csv", to.station)
