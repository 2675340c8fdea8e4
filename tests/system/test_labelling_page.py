import pytest
from playwright.sync_api import expect

from ml.tasks import SKY
from tests.pictures import write_pictures
from tests.system.server import PICTURES, manage, stored


def test_keys_1_to_7_label_in_order_and_none_is_dropped(server, page):
    keys = "1234567" * 18
    for first in range(0, PICTURES, 4):
        expect(page.locator("#picture")).to_have_attribute("alt", f"n{first:03}.jpg")
        page.keyboard.type(keys[first : first + 4])
    expect(page.locator("#finished")).to_be_visible()
    assert stored(server, page) == list(SKY.class_keys * 18)[:PICTURES]


def test_undo_back_later_and_unusable_have_keys(server, page):
    for key, next_up in [
        ("1", 1),
        ("l", 2),
        ("n", 3),
        ("u", 2),
        ("r", 3),
        ("ArrowRight", 4),
        ("g", 5),
        ("o", 6),
    ]:
        page.keyboard.press(key)
        expect(page.locator("#picture")).to_have_attribute("alt", f"n{next_up:03}.jpg")
    page.keyboard.press("?")
    expect(page.get_by_role("dialog")).to_contain_text("night, raindrops, glare or obstruction")
    page.keyboard.type("7?")
    page.keyboard.press("ArrowLeft")
    expect(page.locator("[aria-pressed=true]")).to_contain_text("Obstruction")
    page.keyboard.press("3")
    expect(page.locator("#count")).to_have_text("115 of 120 left to label")
    assert stored(server, page)[:7] == ["cumulus", "later", "raindrops", "", "glare", "cirrus", ""]


def test_the_picture_zooms_and_the_guide_has_examples_from_the_dataset(server, page):
    page.keyboard.press("2")
    expect(page.locator("#picture")).to_have_attribute("alt", "n001.jpg")
    plain = page.locator("#picture").bounding_box()
    page.keyboard.type("++c")
    page.keyboard.press("Shift+ArrowRight")
    zoomed = page.locator("#picture").bounding_box()
    assert zoomed["width"] == pytest.approx(plain["width"] * 2.25)
    assert zoomed["x"] == pytest.approx(plain["x"] - plain["width"] * 0.625 - 80, abs=1)
    assert "contrast(1.5)" in page.locator("#picture").evaluate("one => getComputedStyle(one).filter")
    page.keyboard.type("0222")
    assert stored(server, page)[:5] == ["altocumulus"] * 4 + [""]
    assert page.locator("#picture").bounding_box() == plain
    page.keyboard.press("t")
    expect(page.locator("#guide section", has_text="(Ac)").locator("img").first).to_be_visible()


def test_keys_pressed_while_a_picture_is_late_label_nothing(server, page):
    held = []
    page.route("**/samples/2/image/*", lambda route: held.append(route))
    page.reload()
    expect(page.locator("#picture")).to_have_attribute("alt", "n000.jpg")
    page.keyboard.type("12")
    expect(page.locator("#count")).to_have_text("Loading…")
    page.keyboard.type("111")
    held[0].continue_()
    expect(page.locator("#picture")).to_have_attribute("alt", "n001.jpg")
    expect(page.locator("#problem")).to_contain_text("ignored")
    assert stored(server, page)[:3] == ["cumulus", "", ""]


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


def test_a_second_opinion_is_asked_for_with_no_way_to_the_first(server, page):
    first_opinion = (
        "from webapp.labeling.labels import give; Dataset.objects.update(second_opinion_pct=100)\n"
        "colleague = User.objects.create(username='colleague')\n"
        "for one in Sample.objects.all(): give(Label(sample=one, label='cirrus', author=colleague))"
    )
    assert manage(server.folder, "shell", "-c", first_opinion).returncode == 0
    page.reload()
    expect(page.locator("#picture")).to_be_visible()
    expect(page.locator("[aria-pressed=true]")).to_have_count(0)
    page.keyboard.type("hsk7")
    assert stored(server, page).count("disputed") == 1 and len(page.context.pages) == 1


def test_a_picture_relabelled_after_an_undo_is_not_asked_again(server, page):
    page.keyboard.press("1")
    assert stored(server, page)[0] == "cumulus"
    # The server then has the undo but not the new label, so it takes the picture to be free.
    held = []
    page.route("**/labels/", lambda route: held.append(route))
    page.keyboard.type("u2")
    for next_up in range(2, 24):
        page.keyboard.press("3")
        expect(page.locator("#picture")).to_have_attribute("alt", f"n{next_up:03}.jpg")
    page.unroute("**/labels/")
    assert stored(server, page)[:3] == ["altocumulus", "cirrus", "cirrus"]
