import pytest
from playwright.sync_api import expect

from ml.tasks import SKY
from tests.pictures import encoded, picture, write, write_pictures
from tests.system.server import Server, manage, sign_in

PICTURES = 120


@pytest.fixture
def server(start, data, page, tmp_path):
    folder = write_pictures(tmp_path / "skies", *(f"n{number:03}.jpg" for number in range(PICTURES)))
    manage(data, "import_images", folder, "--dataset", "My skies", "--task", "sky")
    server = start()
    sign_in(page, server)
    page.goto(f"{server.url}/label/My skies/")
    expect(page.locator("#picture")).to_have_attribute("alt", "n000.jpg")
    return server


def stored(server):
    return [label for (label,) in server.query("select label from samples_sample order by path")]


def test_keys_1_to_7_label_in_order_and_none_is_dropped(server, page):
    keys = "1234567" * 18
    for first in range(0, PICTURES, 4):
        expect(page.locator("#picture")).to_have_attribute("alt", f"n{first:03}.jpg")
        page.keyboard.type(keys[first : first + 4])
    expect(page.locator("#finished")).to_be_visible()
    expect(page.locator("#saving")).to_have_text("All saved")
    assert stored(server) == list(SKY.class_keys * 18)[:PICTURES]


def test_labels_given_while_the_server_is_down_arrive_after_a_reload(server, start, page):
    page.wait_for_load_state("networkidle")
    server.stop()
    page.keyboard.type("12")
    expect(page.locator("#saving")).to_have_text("2 unsaved. The server does not answer.")
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto("about:blank")
    server = start(port=server.port)
    page.goto(f"{server.url}/label/My skies/")
    expect(page.locator("#picture")).to_have_attribute("alt", "n002.jpg")
    assert stored(server)[:3] == ["cumulus", "altocumulus", ""]
    page.problems = [problem for problem in page.problems if "ERR_CONNECTION_REFUSED" not in problem]


def test_keys_pressed_while_a_picture_is_late_label_nothing(server, page):
    held = []
    page.route("**/samples/2/image/*", lambda route: held.append(route))
    page.reload()
    expect(page.locator("#picture")).to_have_attribute("alt", "n000.jpg")
    page.keyboard.press("1")
    expect(page.locator("#count")).to_have_text("Loading…")
    page.keyboard.type("111")
    held[0].continue_()
    expect(page.locator("#picture")).to_have_attribute("alt", "n001.jpg")
    expect(page.locator("#problem")).to_contain_text("ignored")
    expect(page.locator("#saving")).to_have_text("All saved")
    assert stored(server)[:3] == ["cumulus", "", ""]


def test_another_data_folder_at_the_same_address_gets_no_waiting_labels(server, page, tmp_path):
    page.wait_for_load_state("networkidle")
    first_picture = page.locator("#picture").get_attribute("src")
    server.stop()
    page.keyboard.press("1")
    expect(page.locator("#saving")).to_contain_text("1 unsaved")
    page.on("dialog", lambda dialog: dialog.accept())
    write(tmp_path / "more/other.jpg", encoded(picture(999)))
    manage(tmp_path / "other", "import_images", tmp_path / "more", "--dataset", "My skies", "--task", "sky")
    other = Server(tmp_path / "other", port=server.port)
    try:
        sign_in(page, other)
        page.goto(f"{other.url}/label/My skies/")
        expect(page.locator("#picture")).to_have_attribute("alt", "other.jpg")
        assert page.locator("#picture").get_attribute("src") != first_picture
        assert stored(other) == [""]
    finally:
        other.stop()
    page.problems = [problem for problem in page.problems if "Failed to load resource" not in problem]


def test_a_dropped_folder_is_imported_with_its_classes(server, page, tmp_path):
    folder = write_pictures(tmp_path / "dropped", *(f"test/Cirrus/n{number}.jpg" for number in range(130)))
    page.goto(f"{server.url}/data/import/images/")
    box, browser = page.locator("#drop").bounding_box(), page.context.new_cdp_session(page)
    dragged = {"items": [], "files": [str(folder)], "dragOperationsMask": 1}
    for kind in ("dragEnter", "dragOver", "drop"):
        browser.send(
            "Input.dispatchDragEvent", {"type": kind, "x": box["x"] + 20, "y": box["y"] + 20, "data": dragged}
        )
    expect(page.locator("#chosen")).to_have_text("130 files in dropped")
    page.get_by_label("Task").select_option("sky")
    page.get_by_role("button", name="Import").click()
    expect(page.locator("#summary")).to_have_text("Imported 130 images")
    assert server.query("select count(*) from samples_sample where label = 'cirrus' and split = 'test'") == [
        (130,)
    ]
