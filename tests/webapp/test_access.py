"""Every route, as each role and anonymously. A new route fails here until its roles are written down."""

import re

import pytest
from django.core.files.base import ContentFile
from django.db.models import F
from django.test import Client
from django.urls import URLResolver, get_resolver, reverse

from tests.cameras import shot
from tests.pictures import write_pictures
from tests.webapp.helpers import import_log, work_off_queue
from tests.webapp.live.helpers import add_camera
from webapp.accounts.models import Token
from webapp.audit.models import Entry
from webapp.importing.images import Destination, import_folder
from webapp.importing.packs import launch_pack
from webapp.monitoring.deployments import deploy
from webapp.monitoring.frames import receive
from webapp.monitoring.models import Channel, Event, VideoScan
from webapp.monitoring.notices import silence
from webapp.samples.models import Dataset, Sample
from webapp.satellite import uploads
from webapp.satellite.models import Experiment
from webapp.satellite.scenes import add_scenes
from webapp.training.models import Study
from webapp.weather.models import Reading

ANYONE, VIEWER, METEOROLOGIST, ADMIN = range(4)


def routes(names, read, write=None):
    return dict.fromkeys(names.split(), (read, read if write is None else write))


# The lowest role that may read, and that may write.
EXPECTED = {
    **routes("healthz login logout", ANYONE),
    **routes("home account change-password revoke-token api-docs schema monitor board", VIEWER),
    **routes("models model test-images prediction satellite site reconstruction", VIEWER),
    **routes(
        "data dataset station import-images import-weather label-datasets label add-scenes", METEOROLOGIST
    ),
    **routes(
        "label-grid label-timeline label-review label-guide similar-samples sample-history", METEOROLOGIST
    ),
    **routes("label-progress", METEOROLOGIST, ADMIN),
    **routes("import-labels undo-labels api:import-labels", METEOROLOGIST),
    **routes("api:batch-list api:batch-undo api:queue-list", METEOROLOGIST),
    **routes("api:export-list api:sample-surroundings", METEOROLOGIST, ADMIN),
    **routes("users add-user edit-user jobs job cancel-job train deploy remove-clouds", ADMIN),
    **routes("api:api-root api:sample-image api:modelversion-list api:modelversion-detail", VIEWER, ADMIN),
    **routes("api:prediction-list api:prediction-detail api:prediction-attention", VIEWER, ADMIN),
    **routes("api:deployment-list api:reconstruction-list api:reconstruction-detail", VIEWER, ADMIN),
    **routes("api:reconstruction-file api:reconstruction-window", VIEWER, ADMIN),
    **routes("api:experiment-list api:experiment-detail api:experiment-file", VIEWER, ADMIN),
    **routes("api:site-list api:site-detail api:site-load api:site-fill", VIEWER, ADMIN),
    **routes("api:scene-references api:scene-ndvi api:scene-part", VIEWER, METEOROLOGIST),
    **routes("reconstruction-series experiment", VIEWER),
    **routes("scene-import edit-scene delete-scene", METEOROLOGIST),
    **routes("fill-site upload-model time-model delete-model new-study", ADMIN),
    **routes("compare-models study", VIEWER),
    **routes("try-model leaks", METEOROLOGIST),
    **routes("api:study-list api:study-detail api:modelversion-compare api:modelversion-card", VIEWER, ADMIN),
    **routes("api:modelversion-time", VIEWER, ADMIN),
    **routes("api:modelversion-predict", VIEWER, METEOROLOGIST),
    **routes("api:modelversion-archive api:modelversion-onnx", ADMIN),
    **routes("api:scene-list api:scene-detail api:scene-image", VIEWER, METEOROLOGIST),
    **routes("api:dataset-list api:dataset-detail api:sample-list api:sample-detail", METEOROLOGIST, ADMIN),
    **routes("api:reading-list api:reading-detail", METEOROLOGIST, ADMIN),
    **routes("api:import-images api:import-weather api:station-list api:station-detail", METEOROLOGIST),
    **routes("api:label-list api:label-detail api:label-undo", METEOROLOGIST),
    **routes("api:run-list api:job-list api:job-detail api:job-log api:job-cancel", ADMIN),
    **routes("api:user-list api:user-detail tokens audit api:audit-list", ADMIN),
    **routes("status", ADMIN),
    **routes("metrics", VIEWER, ADMIN),
    **routes("set-display wall alarm camera sky-station frames events event health starter", VIEWER),
    **routes("event-act silences lift-silence videos video", METEOROLOGIST),
    **routes("cameras add-camera edit-camera tune-camera camera-token delete-camera", ADMIN),
    **routes("channels add-channel edit-channel test-channel delete-channel", ADMIN),
    **routes("api:camera-list api:camera-detail api:camera-test api:camera-token", VIEWER, ADMIN),
    **routes("api:camera-frames api:camera-readings api:trouble-list", VIEWER, ADMIN),
    **routes("api:camera-replay api:channel-list api:channel-detail api:channel-test", ADMIN),
    **routes("api:frame-list api:frame-detail api:frame-image api:frame-csv", VIEWER, METEOROLOGIST),
    **routes("api:frame-label api:silence-list api:silence-detail", VIEWER, METEOROLOGIST),
    **routes("api:event-list api:event-detail api:event-act", VIEWER, METEOROLOGIST),
    **routes("api:event-cap api:event-judged", VIEWER, METEOROLOGIST),
    **routes("api:videoscan-list api:videoscan-detail api:videoscan-frame", METEOROLOGIST),
    **routes(
        "api:station-readings preview-weather undo-weather api:pack-list api:pack-detail", METEOROLOGIST
    ),
    **routes("api:logimport-list api:logimport-undo", METEOROLOGIST),
    **routes("delete-dataset restore-dataset", ADMIN),
    **routes("api:dataset-deleted api:dataset-restore", METEOROLOGIST, ADMIN),
}

API = ("api:", "schema", "metrics")
DELETING = (
    "revoke-token",
    "delete-channel",
    "api:channel-detail",
    "api:silence-detail",
    "api:dataset-detail",
    "delete-scene",
    "api:scene-detail",
)
FILES = {"api:reconstruction-file": "filled.tif", "api:experiment-file": "gp.png"}
FIGURES = {
    **{"bands": ["B08"], "size": [1, 1], "dates": [], "correlations": [], "scores": [], "uncertainty": {}},
    "points": dict.fromkeys(["truth", "gp", "forest", "local", "gp_deviation", "local_deviation"], ((0,),)),
}


def all_routes(patterns, prefix=""):
    for pattern in patterns:
        if isinstance(pattern, URLResolver):
            yield from all_routes(
                pattern.url_patterns, f"{pattern.namespace}:" if pattern.namespace else prefix
            )
        else:
            yield f"{prefix}{pattern.name}", list(pattern.pattern.regex.groupindex)


def is_refused(response):
    to_login = response.status_code == 302 and re.match(r"/accounts/login/\?next=", response.url)
    return bool(to_login) or response.status_code in (401, 403)


@pytest.fixture
def addresses(version, reconstruction, admin, meteorologist, tmp_path, web):
    scene_import = uploads.launch_from_server("Fields", str(tmp_path / "series"), meteorologist.user)
    # Only its address matters here, so it borrows the reconstruction's files.
    experiment = Experiment.objects.create(
        target=reconstruction.target, job=scene_import, folder=reconstruction.folder, figures=FIGURES
    )
    reconstruction.path("gp.png").write_bytes(b"")
    import_log("time,temperature\n2024-05-01 10:00,20")
    deploy(version, None)
    work_off_queue()
    sample = version.dataset.samples.first()
    sample.labels.update(batch=F("uuid"))
    results = {"preset": "quick", "device": "CPU", "weather": [], "tables": []}
    study = Study.objects.create(snapshot=version.snapshot, job=version.job, paper="macnn", results=results)
    camera = add_camera(task="sky")
    frame = receive(camera, shot("storm"))
    times = dict.fromkeys(["started_at", "shown_until", "seen_until"], frame.time)
    scan = VideoScan.objects.create(name="a.mp4", job=version.job, model_id=0)

    def new_channel(route):
        return Channel.objects.create(name=route, address=web.hook)

    def new_scene(route):
        return add_scenes(route.replace(":", " "), tmp_path / "series/2024-06-10.tif").added[0]

    objects = {
        # Each route that deletes has its own, since it goes at the first request that is let through.
        **{route: new_channel(route) for route in DELETING if "channel" in route},
        "api:dataset-detail": Dataset.objects.create(name="Spare", task="sky"),
        **{route: new_scene(route) for route in DELETING if "scene" in route},
        **{route: silence(camera, 1, "", admin.user) for route in ("api:silence-detail", "lift-silence")},
        "pack": launch_pack(ContentFile(b""), "a.zip", Destination("frames", "sandstorm")),
        "event": Event.objects.create(camera=camera, peak=0.9, peak_frame=frame, model_id=0, **times),
        **{"camera": camera, "video": scan, "frame": frame, "channel": new_channel("Duty")},
        **{"study": study, "leaks": version.snapshot},
        **{"scene-import": scene_import, "experiment": experiment},
        **{"user": admin.user, "job": version.job, "sample": sample, "station": sample.station},
        **{"dataset": version.dataset, "reading": Reading.objects.get(), "token": admin.user},
        **dict.fromkeys(["model", "test-images", "deploy"], version),
        **dict.fromkeys(["site", "remove-clouds"], reconstruction.target.site),
        **{"prediction": version.predictions.first(), "scene": reconstruction.target},
        "reconstruction": reconstruction,
    }

    def argument(route, name):
        if name == "pk":
            return next(one.pk for word, one in objects.items() if word in route)
        return sample.labels.get().uuid if name == "uuid" else FILES.get(route, "frames")

    found = all_routes(get_resolver().url_patterns)
    return {
        route: reverse(route, kwargs={name: argument(route, name) for name in names})
        for route, names in found
    }


def test_every_route_admits_exactly_its_roles(addresses, viewer, meteorologist, admin):
    assert addresses.keys() == EXPECTED.keys()
    for rank, client in enumerate([Client(), viewer, meteorologist, admin]):
        for route, address in addresses.items():
            for method in ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"):
                if rank:
                    client.force_login(client.user)
                response = client.generic(method, address)
                needed = EXPECTED[route][method not in ("GET", "HEAD")]
                case = (rank, method, address, response.status_code)
                assert is_refused(response) == (rank < needed), case
                assert response.status_code != 404 or route in DELETING, case


def test_a_token_has_its_owners_role_and_opens_no_page(addresses, viewer, meteorologist, admin):
    for rank, owner in enumerate([viewer, meteorologist, admin], VIEWER):
        client = Client(headers={"Authorization": f"Bearer {Token.issue(owner.user, 'test')}"})
        for route, address in addresses.items():
            for method, needed in zip(("GET", "POST"), EXPECTED[route], strict=True):
                is_open = needed == ANYONE or (route.startswith(API) and rank >= needed)
                assert is_refused(client.generic(method, address)) != is_open, (rank, method, address)


def test_every_write_that_needs_an_admin_is_audited(addresses, admin):
    program = Client(headers={"Authorization": f"Bearer {Token.issue(admin.user, 'test')}"})
    for_admins = {route: address for route, address in addresses.items() if EXPECTED[route][1] == ADMIN}
    assert len(for_admins) > 50
    # This view checks for an admin itself, so only what it changes is recorded.
    admin.post(for_admins.pop("label-progress"), {"second_opinion_pct": 37})
    assert Entry.objects.get().changes["second_opinion_pct"]["after"] == 37
    for route, address in for_admins.items():
        for method in ("POST", "PUT", "PATCH", "DELETE"):
            (program if route.startswith(API) else admin).generic(method, address)
            assert Entry.objects.filter(user="admin", request=f"{method} {address}").exists(), (method, route)


def test_viewers_get_only_pictures_that_a_model_has_scored(version, viewer, meteorologist, tmp_path):
    import_folder(write_pictures(tmp_path / "new", "a.jpg"), Destination("new", "sky"))
    unscored, scored = Sample.objects.get(path="a.jpg"), version.predictions.first().sample
    assert viewer.get(unscored.picture_url).status_code == 404
    assert viewer.get(scored.picture_url)["Cache-Control"].startswith("private")
    assert meteorologist.get(unscored.picture_url)["Content-Type"] == "image/jpeg"


def test_stored_files_have_no_address_of_their_own(dataset):
    name = dataset.samples.first().file_name
    assert [Client().get(f"/{root}/{name}").status_code for root in ("media", "files", "static")] == [404] * 3


def test_the_navigation_shows_only_what_a_role_can_use(viewer, meteorologist, admin):
    def sections(client):
        return re.findall(r">(\w+)</a>", re.search(r"<nav.*?</nav>", client.get("/monitor/").text, re.S)[0])

    assert sections(viewer) == ["Monitor", "Models", "Satellite"]
    assert sections(meteorologist) == ["Monitor", "Label", "Data", "Models", "Satellite"]
    assert sections(admin) == [*sections(meteorologist), "Admin"]


def test_the_demo_marks_every_page_as_synthetic(addresses, admin, settings):
    settings.DEMO = True
    responses = [admin.get(address) for address in [*addresses.values(), "/no-such-page/"]]
    pages = [one.text for one in responses if one["Content-Type"].startswith("text/html") and one.content]
    # Parts that a page fetches for itself stand under its banner.
    pages = [one for one in pages if not one.lstrip().startswith("<div")]
    assert len(pages) > 25
    assert all("Demo with synthetic data" in page for page in pages)


def test_a_session_needs_its_csrf_token_to_write(meteorologist):
    client = Client(enforce_csrf_checks=True)
    client.force_login(meteorologist.user)
    assert client.post("/api/v1/stations/", {"name": "A"}).status_code == 403
