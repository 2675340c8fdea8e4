"""Every way of losing a label that we know of, in a real browser."""

import json
from concurrent.futures import ThreadPoolExecutor
from urllib.request import Request, urlopen
from uuid import uuid4

import pytest
from playwright.sync_api import expect

from tests.pictures import encoded, picture, write
from tests.system.server import PICTURES, Server, manage, sign_in, stored

FIRST_THREE = ["cumulus", "altocumulus", "cirrus", ""]
TWENTY_TOKENS = (
    "from webapp.accounts.models import *\n"
    "for n in range(20): print(Token.issue(User.objects.create(username=f'p{n}', role='meteorologist'), 't'))"
)


@pytest.fixture(autouse=True)
def outages_are_expected(page):
    page.on("dialog", lambda dialog: dialog.accept())
    yield
    page.problems = [problem for problem in page.problems if "Failed to load resource" not in problem]


def label_count(server):
    return server.query("select count(*) from labeling_label")[0][0]


def test_offline(server, page):
    page.context.set_offline(True)
    for number, key in enumerate("1234567123", 1):
        page.keyboard.press(key)
        expect(page.locator("#picture")).to_have_attribute("alt", f"n{number:03}.jpg")
    page.keyboard.type("u" * 7)
    expect(page.locator("#saving")).to_have_text("17 unsaved. The server does not answer.")
    page.context.set_offline(False)
    assert stored(server, page)[:4] == FIRST_THREE and label_count(server) == 17


def test_a_reload_while_labels_are_on_their_way(server, page):
    # The server stores each label, but its answer never arrives.
    page.route("**/labels/", lambda route: route.fetch() and route.abort())
    page.keyboard.type("123")
    expect(page.locator("#saving")).to_contain_text("3 unsaved")
    page.reload()
    page.unroute_all(behavior="ignoreErrors")
    expect(page.locator("#picture")).to_have_attribute("alt", "n003.jpg")
    assert stored(server, page)[:4] == FIRST_THREE and label_count(server) == 3


def test_an_expired_sign_in(server, page):
    manage(server.folder, "shell", "-c", "Session.objects.update(expire_date='2000-01-01 00:00Z')")
    page.keyboard.type("123")
    expect(page.locator("#saving")).to_contain_text("3 unsaved. You are signed out")
    sign_in(page, server)
    assert stored(server, page)[:4] == FIRST_THREE


def test_a_waiting_label_is_refused_if_its_id_has_passed_to_another_picture(server, page):
    page.context.set_offline(True)
    page.keyboard.type("12")
    expect(page.locator("#saving")).to_contain_text("2 unsaved")
    manage(server.folder, "shell", "-c", "Sample.objects.filter(path='n000.jpg').update(sha256='0' * 64)")
    page.context.set_offline(False)
    assert stored(server, page)[:2] == ["", "altocumulus"]
    expect(page.locator("#refusals")).to_contain_text("Was a backup restored since?")


def test_a_killed_server_and_a_closed_page(server, start, page):
    page.keyboard.press("1")
    assert stored(server, page)[0] == "cumulus"
    server.process.kill()
    server.process.wait()
    page.keyboard.type("23")
    expect(page.locator("#saving")).to_have_text("2 unsaved. The server does not answer.")
    page.goto("about:blank")
    server = start(port=server.port)
    page.goto(f"{server.url}/label/My skies/")
    expect(page.locator("#picture")).to_have_attribute("alt", "n003.jpg")
    assert stored(server, page)[:4] == FIRST_THREE


def test_another_data_folder_at_the_same_address_gets_no_waiting_labels(server, page, tmp_path):
    first_picture = page.locator("#picture").get_attribute("src")
    server.stop()
    page.keyboard.press("1")
    expect(page.locator("#saving")).to_contain_text("1 unsaved")
    write(tmp_path / "more/other.jpg", encoded(picture(999)))
    manage(tmp_path / "other", "import_images", tmp_path / "more", "--dataset", "My skies", "--task", "sky")
    other = Server(tmp_path / "other", port=server.port, SKYSIFT_PROBE="false")
    try:
        sign_in(page, other)
        page.goto(f"{other.url}/label/My skies/")
        expect(page.locator("#picture")).to_have_attribute("alt", "other.jpg")
        assert page.locator("#picture").get_attribute("src") != first_picture
        assert stored(other, page) == [""]
    finally:
        other.stop()


def test_twenty_people_at_once_never_get_the_same_picture(server, page):
    tokens = manage(server.folder, "shell", "--no-imports", "-c", TWENTY_TOKENS).stdout.split()
    manage(server.folder, "shell", "-c", "Dataset.objects.update(second_opinion_pct=0)")

    def work(token):
        def post(path, body):
            headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
            with urlopen(
                Request(f"{server.url}/api/v1/{path}/", json.dumps(body).encode(), headers)
            ) as answer:
                return json.load(answer)

        wish, got = {"dataset": "My skies", "visit": str(uuid4()), "count": 2}, []
        while batch := post("queue", wish)["results"]:
            got += [
                post("labels", {"sample": one["id"], "label": "mixed", "is_blind": True})["path"]
                for one in batch
            ]
        return got

    with ThreadPoolExecutor(len(tokens)) as pool:
        got = [path for paths in pool.map(work, tokens) for path in paths]
    # The browser holds the first sixteen.
    assert len(tokens) == 20 and sorted(got) == [f"n{number:03}.jpg" for number in range(16, PICTURES)]
    second = page.context.new_page()
    second.goto(page.url)
    expect(second.locator("#finished")).to_contain_text("With colleagues just now: 16")
    page.goto("about:blank")
    expect(second.locator("#picture")).to_have_attribute("alt", "n000.jpg")
