import csv
import zipfile

from playwright.sync_api import expect

from tests.pictures import encoded, picture, write
from tests.system.server import sign_in, wait_for

FILES = 5000
LOG = "Zeitpunkt;Luft;pressure\n03/04/21 10:00;70,7;763,2\n03/04/21 10:10;71,6;763,4\n"


def test_a_log_is_corrected_in_the_browser_remembered_and_undone(start, page, tmp_path):
    def upload():
        page.goto(f"{server.url}/data/import/weather/")
        page.get_by_label("Log").set_input_files(write(tmp_path / "log.csv", LOG))
        page.get_by_label("Station").fill("Roof")
        page.get_by_label("Time zone").fill("UTC+02:00")
        page.get_by_role("button", name="Preview").click()

    def settle(question, **choices):
        expect(page.get_by_role("alert")).to_contain_text(question)
        for label, option in choices.items():
            page.get_by_label(label, exact=True).select_option(label=option)
        page.get_by_role("button", name="Update the preview").click()

    server = start()
    sign_in(page, server)
    upload()
    settle("No column is known to hold the time", Time="Zeitpunkt", Temperature="Luft")
    settle(
        "could be mmHg or hPa",
        Dates="Day first",
        **{"Unit of station pressure": "mmHg", "Unit of temperature": "°F"},
    )
    expect(page.locator("#preview tbody tr").first).to_have_text(
        "22021-04-03 10:00 UTC+02:0021.5 °C1017.5 hPa"
    )
    expect(page.locator("#history .scatterlayer .trace")).to_have_count(2)
    assert server.query("select count(*) from weather_reading") == [(0,)]
    page.get_by_role("button", name="Import").click()
    expect(page.locator("#report")).to_contain_text("2 new")
    upload()
    expect(page.locator("#preview")).to_contain_text("The mapping saved for Roof was used")
    page.goto(f"{server.url}/data/stations/1/")
    page.get_by_role("button", name="Undo log.csv").click()
    expect(page.get_by_text("No readings yet")).to_be_visible()


def test_five_thousand_files_survive_a_restart_and_a_closed_page(start, page, tmp_path):
    def begin():
        page.goto(f"{server.url}/data/import/images/")
        page.locator("#folder").set_input_files(tmp_path / "sky")
        posts.clear()
        page.get_by_label("Task").select_option("sky")
        page.get_by_role("button", name="Import").click()

    def stored():
        return server.query("select count(*) from samples_sample")[0][0]

    content = encoded(picture())
    for number in range(FILES - 2):
        write(tmp_path / f"sky/Cu/{number:04}.jpg", content + b"%d" % number)
    write(tmp_path / "sky/notes.txt", "not a picture")
    with zipfile.ZipFile(tmp_path / "sky/more.zip", "w") as archive:
        archive.writestr("cirrus/a.jpg", content)
    server, posts = start(), []
    sign_in(page, server)
    page.on("dialog", lambda dialog: dialog.accept())
    begin()
    wait_for(lambda: stored() > 300)
    server.stop()
    expect(page.locator("#failure")).to_contain_text("goes on by itself")
    server, before = start(port=server.port), stored()
    wait_for(lambda: stored() > before + 500)
    page.on("request", lambda request: request.method == "POST" and posts.append(request))
    begin()
    expect(page.locator("#download")).to_be_visible(timeout=180_000)
    assert stored() == FILES - 1 and len(posts) < (FILES - before) / 50
    with page.expect_download() as download:
        page.locator("#download").click()
    rows = list(csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines()))
    assert len({one["path"] for one in rows}) == len(rows) == FILES
    assert [(one["path"], one["label"]) for one in rows[-2:]] == [
        ("more.zip/cirrus/a.jpg", "cirrus"),
        ("notes.txt", ""),
    ]
    page.problems[:] = [one for one in page.problems if "net::ERR_" not in one]
