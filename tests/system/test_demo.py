"""The demo, and with its data every page of the product."""

import pytest
from django.urls import get_resolver, reverse
from playwright.sync_api import expect

from ml.tasks import SKY
from tests.cameras import write_video
from tests.pictures import write
from tests.system.looks import SCREENS, faults_of
from tests.system.server import Server, sign_in, wait_for

pytestmark = pytest.mark.timeout(900)


def each(names, value):
    return dict.fromkeys(names.split(), value)


# A route without arguments is visited unless it is exempt. One with arguments must be listed.
ARGUMENTS = {
    **each("dataset board label label-grid label-timeline label-review", ["synthetic-skies"]),
    **each("label-progress label-guide", ["synthetic-skies"]),
    **each("similar-samples sample-history", ["synthetic-skies", 1]),
    **each("edit-user job delete-dataset station sky-station event video edit-channel", [1]),
    **each("camera edit-camera tune-camera camera-token", [2]),
    **each("model test-images compare-models try-model delete-model prediction leaks", [1]),
    **each("site edit-scene delete-scene reconstruction reconstruction-series experiment", [1]),
}
AFTER_A_FORM = ("preview-weather", "scene-import")
EXEMPT = {
    **each("logout set-display revoke-token cancel-job undo-weather undo-labels", "Only takes a form"),
    **each("event-act lift-silence deploy delete-camera test-channel delete-channel", "Only takes a form"),
    **each("restore-dataset time-model remove-clouds fill-site", "Only takes a form"),
    **each("healthz metrics schema", "Not HTML"),
    **each("wall alarm", "A part of the pages under Monitor"),
    "home": "Leads to Monitor",
    "study": "Checked in test_registry.py, which runs a study",
}


def page_routes():
    """Whether each route outside the API takes arguments."""
    routes = get_resolver().reverse_dict
    return {name: bool(routes[name][0][0][1]) for name in routes if isinstance(name, str)}


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    server = Server(tmp_path_factory.mktemp("data"), "--demo", SKYSIFT_PROBE="True")
    try:
        wait_for(lambda: job_statuses(server) == ["succeeded"] * 8, seconds=500)
        yield server
    finally:
        server.stop()


def job_statuses(server):
    statuses = [status for (status,) in server.query("select status from jobs_job")]
    assert "failed" not in statuses, server.query("select error from jobs_job")
    return statuses


def test_the_demo_fills_itself_from_real_runs_in_its_own_folder(demo, page):
    assert demo.folder.name == "demo" and demo.folder.parent.name.startswith("data")
    assert not (demo.folder.parent / "skysift.sqlite3").exists()
    assert {label for (label,) in demo.query("select label from training_prediction")} >= set(SKY.class_keys)
    assert demo.query("select count(*) from samples_sample where reading_id is null") == [(0,)]
    sign_in(page, demo)
    expect(page.get_by_text("Demo with synthetic data")).to_be_visible()
    expect(page.locator(".verdict")).to_have_count(2)
    expect(page.locator(".verdict").first).to_contain_text("Sandstorm")
    expect(page.locator(".tile.camera img")).to_have_count(2)
    expect(page.get_by_role("heading", name="Sandstorm at Synthetic highway camera")).to_be_visible(
        timeout=60_000
    )
    page.goto(f"{demo.url}/label/synthetic-skies/grid/?source=suggestion")
    expect(page.locator(".guess").first).to_be_visible()
    page.goto(f"{demo.url}/satellite/results/1/")
    expect(page.locator("#rasters image")).to_have_count(3)


def test_every_page_is_visited_or_exempt():
    routes, listed = page_routes(), {*ARGUMENTS, *AFTER_A_FORM, *EXEMPT}
    assert {name for name, takes_arguments in routes.items() if takes_arguments} - listed == set()
    assert listed - routes.keys() == set()


def test_the_check_finds_faults_that_only_one_theme_or_screen_has(page):
    page.set_content("""<html lang="en"><title>A</title>
        <style>@media (prefers-color-scheme: dark) { h1 { color: #eee } }</style>
        <main><h1 style="width: 500px">Title</h1></main>""")
    assert [fault.partition(" at ")[0] for fault in faults_of(page)] == [
        "phone, dark: color-contrast",
        "phone: it is 508 pixels wide, and scrolls sideways",
        "wide, dark: color-contrast",
    ]


def test_every_page_is_accessible_and_fits_a_phone(demo, page, web, tmp_path):
    faults = []

    def check(name):
        faults.extend(f"{name}: {one}" for one in faults_of(page) + page.problems)
        page.problems.clear()

    def send(route, button, *arguments, **fields):
        page.goto(demo.url + reverse(route, args=arguments))
        for name, value in fields.items():
            field = page.locator(f"#id_{name}")
            field.fill(value) if isinstance(value, str) else field.set_input_files(value)
        with page.expect_navigation():
            page.get_by_role("button", name=button, exact=True).click()

    wait_for(lambda: demo.query("select id from monitoring_event"))
    sign_in(page, demo)
    # What the demo lacks is made as a user would make it.
    send("site", "Run the paper's experiment", 1)
    write_video(tmp_path / "clip.mp4", ("clear", 2), ("storm", 4))
    send("videos", "Scan", file=tmp_path / "clip.mp4")
    send("add-channel", "Save", name="Duty", new_address=web.hook)
    send("silences", "Silence", reason="Cleaning the lens")
    log = write(tmp_path / "log.csv", "time,temperature\n2024-05-01 10:00,20\n2024-05-01 11:00,21")
    send("import-weather", "Preview", file=log, station="Roof", timezone="UTC")
    check("preview-weather")
    [(scene,), *_] = demo.query("select file from satellite_scene")
    send("add-scenes", "Add", site="A second site", path=str(demo.folder / "files" / scene))
    expect(page.get_by_text("Scenes added: 1")).to_be_visible(timeout=120_000)
    check("scene-import")

    plain = {name: [] for name, takes_arguments in page_routes().items() if not takes_arguments}
    visits = {name: given for name, given in (plain | ARGUMENTS).items() if name not in EXEMPT}
    results = ("video", "experiment")
    for name in sorted(visits, key=lambda name: (name in results, name)):
        if name in results:
            wait_for(lambda: set(job_statuses(demo)) == {"succeeded"}, seconds=300)
        # Charts are drawn for the phone first, as they would be on one.
        page.set_viewport_size(SCREENS["phone"])
        assert page.goto(demo.url + reverse(name, args=visits[name])).ok, name
        if name.startswith(("label-grid", "label-timeline", "similar")):
            expect(page.locator(".tiles .tile").first).to_be_visible()
        if name == "api-docs":
            expect(page.locator(".opblock").first).to_be_visible()
        check(name)
    assert not faults, "\n".join(faults)
