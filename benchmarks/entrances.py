"""The same work through the command line, the API and the browser, on synthetic inputs of two sizes.

    python -m benchmarks.entrances

Each has an empty data folder of its own. A time runs from the first step until the result is shown.
"""

import tempfile
import time
from datetime import date
from functools import partial
from itertools import batched
from pathlib import Path
from typing import Any

import httpx
import psutil
from playwright.sync_api import Page, expect, sync_playwright

from benchmarks.importing import write_log
from benchmarks.interfaces import command, seconds, write_photos
from ml.synthetic.satellite import write_series
from tests.pictures import write_classes
from tests.system.server import Api, Server, launch_browser, sign_in, wait_for

# Photos, rows of a log, pictures of each class to train on, and a scene's side.
SIZES = ((200, 10_000, 20, 128), (2000, 300_000, 200, 1000))
LAST_DATE, CLOUDY_DATE = date(2024, 6, 30), "2024-06-10"
ZONE, PATIENCE_SECONDS = "UTC+02:00", 600


class CommandLine:
    def __init__(self, server: Server, page: Page) -> None:
        self.data, self.run = server.folder, partial(command, server.folder)

    def photos(self, folder: Path) -> None:
        self.run("import_images", folder, "--dataset", "photos", "--task", "sky")

    def log(self, path: Path) -> None:
        self.run("import_weather", path, "--station", "Roof", "--timezone", ZONE)

    def training(self, dataset: str) -> None:
        self.run("train", "--dataset", dataset, "--model", "macnn", "--preset", "quick")

    def scenes(self, folder: Path) -> None:
        self.run("import_scenes", folder, "--site", "Fields")

    def clouds(self, folder: Path) -> None:
        target, *others = sorted(folder.glob("*[0-9].tif"), key=lambda path: path.stem != CLOUDY_DATE)
        mask, *masks = (path.with_stem(f"{path.stem}_mask") for path in (target, *others))
        references = ("--references", *others, "--reference-masks", *masks)
        self.run("remove_clouds", target, "--mask", mask, *references, "--out", self.data / "out")


class Requests:
    def __init__(self, server: Server, page: Page) -> None:
        headers = {"Authorization": f"Bearer {Api(server).token}"}
        self.client = httpx.Client(base_url=f"{server.url}/api/v1", headers=headers, timeout=PATIENCE_SECONDS)

    def post(self, address: str, files: Any = None, **fields: object) -> Any:
        return self.client.post(f"/{address}/", data=fields, files=files).raise_for_status().json()

    def finish(self, job: dict[str, Any]) -> None:
        def ended() -> Any:
            now = self.client.get(f"/jobs/{job['id']}/").json()
            return now["finished_at"] and now

        assert (last := wait_for(ended, PATIENCE_SECONDS))["status"] == "succeeded", last

    def photos(self, folder: Path) -> None:
        for paths in batched(folder.glob("*.jpg"), 100):
            self.post("imports/images", attached("files", paths), dataset="photos", task="sky")

    def log(self, path: Path) -> None:
        self.post("imports/weather", attached("file", [path]), station="Roof", timezone=ZONE)

    def training(self, dataset: str) -> None:
        self.finish(self.post("runs", dataset=dataset, model="macnn", preset="quick"))

    def scenes(self, folder: Path) -> None:
        self.post("scenes", attached("files", sorted(folder.iterdir())), site="Fields")

    def clouds(self, folder: Path) -> None:
        scenes = self.client.get("/scenes/").json()["results"]
        target = next(one["id"] for one in scenes if one["date"] == CLOUDY_DATE)
        self.finish(self.post("reconstructions", target=target))


class Browser:
    def __init__(self, server: Server, page: Page) -> None:
        self.url, self.page = server.url, page
        sign_in(page, server)

    def click(self, name: str, role: Any = "button") -> None:
        self.page.get_by_role(role, name=name, exact=True).first.click()

    def finish(self) -> None:
        # Polled by the page, since Playwright's own checks slow down to one a second.
        self.page.wait_for_function("() => document.getElementById('status')?.innerText == 'Succeeded'")

    def photos(self, folder: Path) -> None:
        self.page.goto(f"{self.url}/data/import/images/")
        self.page.locator("#folder").set_input_files(folder)
        self.page.get_by_label("Task").select_option("sky")
        self.click("Import")
        self.page.wait_for_function("() => !document.getElementById('download').hidden")

    def log(self, path: Path) -> None:
        self.page.goto(f"{self.url}/data/import/weather/")
        self.page.get_by_label("Log").set_input_files(path)
        self.page.get_by_label("Station").fill("Roof")
        self.page.get_by_label("Time zone").fill(ZONE)
        self.click("Preview")
        self.click("Import")
        expect(self.page.locator("#report")).to_contain_text("new")

    def training(self, dataset: str) -> None:
        self.page.goto(f"{self.url}/models/train/")
        self.page.get_by_label("Dataset").select_option(label=dataset)
        self.page.get_by_label("MA-CNN").check()
        self.page.get_by_label("Quick:").check()
        self.click("Start training")
        self.finish()

    def scenes(self, folder: Path) -> None:
        self.page.goto(f"{self.url}/satellite/")
        self.click("Add scenes", "link")
        self.page.get_by_label("Site").fill("Fields")
        self.page.get_by_label("Files or zips").set_input_files(sorted(folder.iterdir()))
        self.click("Add")
        self.page.get_by_role("link", name="Open the site").wait_for()

    def clouds(self, folder: Path) -> None:
        self.click("Open the site", "link")
        self.click("Remove clouds")
        self.finish()


def attached(field: str, paths: list[Path]) -> list[tuple[str, tuple[str, bytes]]]:
    return [(field, (path.name, path.read_bytes())) for path in paths]


def compare(scratch: Path, page: Page, photos: int, rows: int, pictures: int, side: int) -> None:
    write_series(series := scratch / "series", LAST_DATE, side)
    frames = write_classes(scratch / "frames", days=pictures)
    works = {
        "photos": (f"{photos:,} photos", write_photos(scratch / "photos", photos)),
        "log": (f"a log of {rows:,} rows", write_log(scratch / "log.csv", rows)),
        "training": (f"training on {2 * pictures} pictures", "frames"),
        "scenes": (f"five scenes of {side} pixels", series),
        "clouds": ("cloud removal", series),
    }
    for kind in (CommandLine, Requests, Browser):
        server = Server(scratch / kind.__name__, SKYSIFT_PROBE="false")
        try:
            command(server.folder, "import_images", frames, "--dataset", "frames", "--task", "sandstorm")
            entrance = kind(server, page)
            for name, (title, given) in works.items():
                print(f"{kind.__name__}, {title}: {seconds(partial(getattr(entrance, name), given)):.1f} s")
            time.sleep(10)
            print(f"  Idle web process: {psutil.Process(server.process.pid).memory_info().rss / 1e6:.0f} MB")
        finally:
            server.stop()


if __name__ == "__main__":
    for size in SIZES:
        with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
            page = launch_browser(playwright).new_page()
            page.set_default_timeout(1000 * PATIENCE_SECONDS)
            compare(Path(folder), page, *size)
