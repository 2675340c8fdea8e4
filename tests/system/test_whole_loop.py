"""From an empty install to a viewer's dashboard, in a real browser with real workers."""

from datetime import date

from playwright.sync_api import expect

from ml.synthetic.satellite import write_series
from tests.pictures import encoded, picture, write, write_classes
from tests.system.server import sign_in

VIEWER_PASSWORD = "dust on the horizon"
LOG = """time,temperature,humidity,pressure,wind
2024-05-11 10:05,24.5,18,870,4
2024-05-11 10:55,22,9,868,17.5
"""


def click(page, name):
    page.get_by_role("link", name=name, exact=True).or_(
        page.get_by_role("button", name=name, exact=True)
    ).first.click()


def import_data(page, folder):
    write_classes(folder / "frames")
    write(folder / "frames/cam_20240511_100000.jpg", encoded(picture(500, "other")))
    write(folder / "frames/cam_20240511_110000.jpg", encoded(picture(501, "sandstorm")))
    write(folder / "frames/broken.jpg", "not a picture")
    click(page, "Import")
    page.get_by_label("Task").select_option("sandstorm")
    page.get_by_label("Station").fill("Kashgar")
    page.get_by_label("Time zone").fill("Asia/Shanghai")
    page.locator("#folder").set_input_files(folder / "frames")
    click(page, "Import")
    expect(page.locator("#summary")).to_have_text("Imported 22 images")
    expect(page.locator("#remarks")).to_contain_text("Refused broken.jpg: Not a JPEG")

    click(page, "Data")
    click(page, "Import weather")
    page.get_by_label("Log").set_input_files(write(folder / "log.csv", LOG))
    page.get_by_label("Station").fill("Kashgar")
    click(page, "Preview")
    click(page, "Import")
    expect(page.locator("#report")).to_contain_text("Images with weather: 2")


def label(page):
    click(page, "Label")
    page.get_by_role("link", name="frames").click()
    expect(page.locator("#facts")).to_contain_text("2024-05-11 10:00:00 CST")
    expect(page.locator("#facts")).to_contain_text("24.5 °C")
    page.keyboard.press("1")
    expect(page.locator("#facts")).to_contain_text("17.5 m/s")
    for key in "u21":
        page.keyboard.press(key)
    expect(page.locator("#count")).to_have_text("0 of 22 left to label")
    expect(page.locator("#saving")).to_have_text("All saved")


def train_and_inspect(page):
    click(page, "Train a model")
    expect(page.get_by_label("Best for this machine")).to_be_checked()
    page.get_by_label("MA-CNN").check()
    page.get_by_label("Quick:").check()
    click(page, "Start training")
    expect(page.locator("#status")).to_have_text("Succeeded", timeout=180_000)
    expect(page.locator("#curves .trace")).to_have_count(4)
    click(page, "See the result")
    expect(page.locator("#accuracy")).to_have_text("1.000")

    cell = page.locator("#confusion .heatmap-label").first
    count, box = int(cell.text_content()), cell.bounding_box()
    page.mouse.move(box["x"], box["y"])
    page.mouse.click(box["x"] + 2, box["y"] + 2, delay=100)
    expect(page.locator("h1")).to_have_text("Test images labelled sandstorm, predicted sandstorm")
    expect(page.locator(".tile")).to_have_count(count)
    page.locator(".tile").first.click()
    expect(page.locator("#attention .hm image")).to_have_count(3)
    click(page, "MA-CNN #1")
    click(page, "Deploy")


def remove_clouds(page, folder):
    write_series(folder, date(2024, 6, 30), size=64)
    click(page, "Satellite")
    click(page, "Add scenes")
    page.get_by_label("Site").fill("Fields")
    page.get_by_label("Files or zips").set_input_files(sorted(folder.iterdir()))
    click(page, "Add")
    click(page, "Open the site")
    click(page, "Remove clouds")
    expect(page.locator("#status")).to_have_text("Succeeded", timeout=180_000)


def zoom_rasters(page):
    click(page, "Satellite")
    page.get_by_role("link", name="Fields, 2024-06-10").click()
    box = page.locator("#rasters .nsewdrag").first.bounding_box()
    page.mouse.move(box["x"] + 40, box["y"] + 40)
    page.mouse.down()
    page.mouse.move(box["x"] + 180, box["y"] + 180, steps=5)
    page.mouse.up()
    page.wait_for_function("() => document.getElementById('rasters').layout.xaxis.range[1] < 40")
    layout = page.evaluate("document.getElementById('rasters')._fullLayout.xaxis3.range")
    assert layout == page.evaluate("document.getElementById('rasters')._fullLayout.xaxis.range")
    assert 0 < layout[0] < layout[1] < 40


def add_viewer(page):
    click(page, "Admin")
    click(page, "Add a user")
    page.get_by_label("Username").fill("duty")
    page.get_by_label("Password").fill(VIEWER_PASSWORD)
    click(page, "Save")
    click(page, "Sign out")


def test_import_label_train_deploy_and_watch(start, page, tmp_path):
    server = start()
    sign_in(page, server)
    expect(page.get_by_role("heading", name="Get started")).to_be_visible()
    import_data(page, tmp_path)
    label(page)
    assert server.query("select label from samples_sample where clock like '2024-05-11%' order by clock") == [
        ("other",),
        ("sandstorm",),
    ]
    train_and_inspect(page)
    remove_clouds(page, tmp_path / "series")
    add_viewer(page)

    sign_in(page, server, "duty", VIEWER_PASSWORD)
    expect(page.locator(".verdict")).to_contain_text("Sandstorm")
    click(page, "Open dashboard")
    expect(page.locator("#timeline .point")).to_have_count(22)
    zoom_rasters(page)
    page.goto(f"{server.url}/api/docs/")
    expect(page.get_by_text("/api/v1/deployments/").first).to_be_visible()
