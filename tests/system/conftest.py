import os
from contextlib import ExitStack, closing
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.pictures import write_pictures
from tests.system.server import PICTURES, Server, find_browser, launch_browser, manage, sign_in
from tests.system.team import Team

expect.set_options(timeout=30_000)


@pytest.fixture
def data(tmp_path):
    return tmp_path / "data"


@pytest.fixture
def start(data):
    with ExitStack() as running:

        def start(*options, probe=False, **settings):
            """The probe reorders the queue whenever it is ready, so tests that want it say so."""
            server = Server(data, *options, **settings, SKYSIFT_PROBE=str(probe))
            running.callback(server.stop)
            return server

        yield start


@pytest.fixture
def team(data, postgres, broker):
    """Nothing of it runs until the test starts it."""
    with closing(Team(data, postgres.new_database(), broker.url)) as team:
        yield team


@pytest.fixture
def page():
    """A page that fails the test on any console error, or any request that leaves the server."""
    with sync_playwright() as playwright:
        if not (find_browser() or Path(playwright.chromium.executable_path).exists() or os.environ.get("CI")):
            pytest.skip("Chromium is not installed")
        page = launch_browser(playwright).new_context(viewport={"width": 1440, "height": 900}).new_page()
        page.problems = []
        page.on("console", lambda message: message.type == "error" and page.problems.append(message.text))
        page.on("pageerror", lambda error: page.problems.append(str(error)))
        page.on("request", lambda request: is_outside(request.url) and page.problems.append(request.url))
        yield page
        assert page.problems == []


def is_outside(url):
    return not url.startswith(("http://127.0.0.1:", "data:", "blob:"))


@pytest.fixture
def server(start, data, page, tmp_path):
    """With `page` on the first of the unlabelled pictures of "My skies"."""
    folder = write_pictures(tmp_path / "skies", *(f"n{number:03}.jpg" for number in range(PICTURES)))
    manage(data, "import_images", folder, "--dataset", "My skies", "--task", "sky")
    server = start()
    sign_in(page, server)
    page.goto(f"{server.url}/label/My skies/")
    expect(page.locator("#picture")).to_have_attribute("alt", "n000.jpg")
    # Keys are ignored while a picture is late, so tests that type ahead need theirs loaded.
    page.wait_for_load_state("networkidle")
    return server
