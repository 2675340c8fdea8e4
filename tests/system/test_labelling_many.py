"""The grid, the timeline, review and suggestions, with a real browser and worker."""

from playwright.sync_api import expect

from tests.pictures import encoded, patterned, write, write_pictures
from tests.system.server import manage, sign_in, stored, wait_for


def test_the_grid_labels_a_selection_and_undoes_it_as_one(server, page):
    page.get_by_role("link", name="Grid").click()
    tiles = page.get_by_role("checkbox")
    tiles.nth(1).click()
    tiles.nth(4).click(modifiers=["Shift"])
    page.keyboard.press("3")
    for key in ("ArrowRight", "Space", "n"):
        page.keyboard.press(key)
    assert stored(server, page)[:7] == ["", *["cirrus"] * 4, "night", ""]
    page.keyboard.type("a7")
    assert 5 <= stored(server, page).count("mixed") <= 20, "Only what has been in view"
    page.keyboard.type("uuu")
    assert set(stored(server, page)) == {""}
    wait_for(lambda: server.query("select count(*) from labeling_lease") == [(60,)])
    page.keyboard.press("m")
    expect(tiles).to_have_count(120)
    assert len({picture.get_attribute("alt") for picture in tiles.locator("img").all()}) == 120


def test_two_clicks_label_a_range_and_a_neighbour_is_never_labelled_for_the_picture(
    start, data, page, tmp_path
):
    frames = write_pictures(
        tmp_path / "frames", *(f"cam_20240501_10{minute:02}00.jpg" for minute in range(12))
    )
    manage(data, "import_images", frames, "--dataset", "road", "--task", "sandstorm", "--timezone", "UTC")
    server = start()
    sign_in(page, server)
    page.goto(f"{server.url}/label/road/timeline/")
    expect(page.get_by_role("checkbox")).to_have_count(12)
    page.keyboard.press("1")
    for time in ("10:08:00", "10:03:00"):
        page.get_by_text(time).click()
    assert stored(server, page) == [""] * 3 + ["sandstorm"] * 6 + [""] * 3

    page.goto(f"{server.url}/data/datasets/road/?status=open")
    page.get_by_alt_text("cam_20240501_100900.jpg").click()
    expect(page.locator("#picture")).to_have_attribute("alt", "cam_20240501_100900.jpg")
    page.keyboard.press("ArrowRight")
    expect(page.locator("#picture")).to_have_attribute("alt", "cam_20240501_100200.jpg")

    page.get_by_role("link", name="One by one").click()
    expect(page.locator("#frames img")).to_have_count(2)
    page.keyboard.press(".")
    expect(page.locator("#neighbour")).to_have_text("The frame at +1 min")
    page.keyboard.press("2")
    expect(page.locator("#problem")).to_contain_text("neighbouring frame")
    assert stored(server, page)[:2] == ["", ""]


def test_an_imported_contradiction_is_settled_on_the_review_page(server, page, tmp_path):
    page.keyboard.press("1")
    assert stored(server, page)[0] == "cumulus"
    page.goto(f"{server.url}/data/import/labels/?dataset=My skies")
    page.get_by_label("File", exact=True).set_input_files(
        write(tmp_path / "<i>.csv", "file,label\nn000.jpg,Mixed\nn001.jpg,Cb")
    )
    page.get_by_role("button", name="Import").click()
    page.get_by_role("link", name="Review").click()
    expect(page.get_by_role("checkbox")).to_contain_text("Cumulus: adminMixed: <i>.csv")
    assert stored(server, page)[:2] == ["disputed", "cumulonimbus"]
    page.get_by_role("checkbox").click()
    page.keyboard.press("7")
    assert stored(server, page)[0] == "mixed"

    page.get_by_role("link", name="My skies").click()
    page.get_by_text("Filter by").click()
    page.get_by_label("Labelled by").select_option("admin")
    page.get_by_role("button", name="Apply").click()
    expect(page.locator("#matches")).to_have_text("1 image matches.")
    assert page.url.endswith("/?labeller=admin")
    with page.expect_download() as download:
        page.get_by_role("link", name="CSV").click()
    assert download.value.path().read_text().splitlines()[1].startswith("n000.jpg,mixed,labelled,,,admin,")


def test_labels_soon_bring_suggestions_and_enter_accepts_one(start, data, page, tmp_path):
    for number in range(44):
        key = ("cumulus", "cirrus")[number % 2]
        write(tmp_path / f"new/{number:02}_{key}.png", encoded(patterned(number, key), "PNG"))
    manage(data, "import_images", tmp_path / "new", "--dataset", "skies", "--task", "sky")
    server = start(probe=True)
    sign_in(page, server)
    page.goto(f"{server.url}/label/skies/?source=time")
    for number in range(20):
        expect(page.locator(f"#picture[alt^='{number:02}_']")).to_be_visible()
        page.keyboard.press("13"[number % 2])
    stored(server, page)
    caught_up = "select 1 from probe_probe where seen_changes = (select sum(changes) from samples_tally)"
    wait_for(lambda: server.query(caught_up))

    page.goto(f"{server.url}/label/skies/")
    reserved = {path for (path,) in server.query("select path from samples_sample where is_reserved")}
    expected = {}
    for done in range(20, 44):
        expect(page.locator("#count")).to_have_text(f"{44 - done} of 44 left to label")
        expect(
            page.locator("#picture" + "".join(f':not([alt="{path}"])' for path in expected))
        ).to_be_visible()
        path = page.locator("#picture").get_attribute("alt")
        key = path[3:-4]
        expect(page.locator("#suggestion")).to_have_text(
            "No suggestion" if path in reserved else f"Suggested: {key.title()}"
        )
        page.keyboard.press("Enter" if path not in reserved else "1" if key == "cumulus" else "3")
        expected[path] = (key, "" if path in reserved else key)
    stored(server, page)
    saved = server.query(
        "select path, l.label, suggestion from labeling_label l join samples_sample s on s.id = sample_id"
    )
    assert {path: (label, suggestion) for path, label, suggestion in saved[20:]} == expected
    assert reserved & expected.keys()

    page.goto(f"{server.url}/data/datasets/skies/?label=cirrus")
    page.get_by_role("link", name="Find similar").first.click()
    expect(page.get_by_role("checkbox").nth(5)).to_contain_text("Cirrus")
