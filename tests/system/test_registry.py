"""Studies and the registry, through real commands, workers and a browser."""

import json

from playwright.sync_api import expect

from tests.mgcd import write_mgcd
from tests.pictures import encoded, picture, write
from tests.system.looks import faults_of
from tests.system.server import manage, sign_in


def test_mgcd_gives_the_papers_first_table_from_one_import_and_one_command(data, tmp_path):
    manage(
        data, "import_images", write_mgcd(tmp_path / "MGCD", train=30), "--dataset", "mgcd", "--task", "sky"
    )
    finished = manage(data, "study", "--dataset", "mgcd", "--only", "variants", "--preset", "quick", "--json")
    [table] = json.loads(finished.stdout)["tables"]
    rows = {
        row["title"]: (row["measured"]["accuracy"], row["published"]["accuracy"]) for row in table["rows"]
    }
    assert len(rows) == 11 and rows["MMFN"] == (1, 0.8863)
    blind = {title for title, (accuracy, _) in rows.items() if accuracy < 1}
    assert blind == {"Variant 1", "Variant 2", "Variant 3"}


def test_study_train_try_and_move_a_model_in_the_browser(start, page, tmp_path):
    server = start()
    sign_in(page, server)
    page.goto(f"{server.url}/data/import/images/")
    page.get_by_label("Task").select_option("sky")
    page.locator("#folder").set_input_files(write_mgcd(tmp_path / "MGCD", train=30))
    page.get_by_role("button", name="Import").click()
    expect(page.locator("#remarks")).to_contain_text("68 files: It has its weather from a table.")

    def finish(button):
        page.get_by_role("button", name=button).click()
        expect(page.locator("#status")).to_have_text("Succeeded", timeout=300_000)
        page.get_by_role("link", name="See the result").click()

    page.goto(f"{server.url}/models/studies/new/")
    page.get_by_label("Figure 9").check()
    page.get_by_label("Quick:").check()
    finish("Start the study")
    expect(page.locator("tbody td:first-child")).to_have_text(["60/40", "70/30", "80/20"])
    assert faults_of(page) == []

    page.goto(f"{server.url}/models/train/")
    expect(page.get_by_label("Epochs")).to_be_hidden()
    page.get_by_label("Time budget").fill("1")
    finish("Start training")
    expect(page.locator("#accuracy")).to_have_text("1.000")
    expect(page.get_by_text("Recommended")).to_be_visible()
    expect(page.locator("#calibration .point").first).to_be_visible()

    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    download.value.save_as(tmp_path / "model.zip")
    page.goto(f"{server.url}/models/upload/")
    page.get_by_label("Model archive").set_input_files(tmp_path / "model.zip")
    finish("Upload")

    page.get_by_role("link", name="Try an image").click()
    page.get_by_label("Picture", exact=True).set_input_files(
        write(tmp_path / "sky.jpg", encoded(picture(999)))
    )
    page.get_by_label("Humidity").fill("31")
    page.get_by_label("Temperature").fill("70")
    page.get_by_role("button", name="Predict").click()
    expect(page.locator(".verdict")).to_have_text("Clear sky")
    expect(page.locator("#weather-unused")).to_contain_text("70 is far outside the training range")
    expect(page.locator("#attention .hm image")).to_have_count(1)
    assert faults_of(page) == []
    assert server.query("select count(*) from jobs_job where kind = 'try_pictures'") == [(0,)]
