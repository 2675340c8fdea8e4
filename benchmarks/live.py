"""The delay from a frame's arrival to a real browser's camera wall, with synthetic 1080p cameras.

python -m benchmarks.live [--cameras 100] [--hung 10] [--interval 10] [--minutes 10] [--training]
"""

import argparse
import itertools
import tempfile
import time
from collections import defaultdict
from datetime import datetime
from pathlib import Path

import numpy as np
import psutil
from PIL import Image
from playwright.sync_api import Page, sync_playwright

from ml.synthetic.camera import CLEAR, OVERCAST, Dust, RoadCamera
from tests.cameras import Handler, Web
from tests.pictures import encoded, write_classes
from tests.system.server import Api, Server, launch_browser, manage, sign_in, wait_for

NOTE_FRAMES = """() => {
  window.firstSeen = {};
  document.addEventListener("htmx:afterSwap", () => {
    const now = Date.now() / 1000;
    for (const { id } of document.querySelectorAll(".camera img")) firstSeen[id.slice(6)] ??= now;
  });
}"""
PROCESSES = ("analysis", "capture")


class Cameras(Handler):
    def do_GET(self) -> None:
        if self.path == "/hung":
            super().do_GET()
        else:
            self.answer(200, next(self.server.films[self.path]))


def photograph(count: int) -> list[bytes]:
    random = np.random.default_rng(0)
    camera = RoadCamera((1920, 1080), random)
    views = (camera.photograph((CLEAR, OVERCAST)[one % 2], Dust(), 40 * one) for one in range(count))
    return [
        encoded(Image.fromarray((one.transpose(1, 2, 0) * 255).clip(0, 255).astype(np.uint8)), quality=90)
        for one in views
    ]


def megabytes(server: Server) -> str:
    processes = {name: server.children("run_watch", name)[0] for name in PROCESSES}
    processes["web"] = psutil.Process(server.process.pid)
    return ", ".join(f"{name} {one.memory_info().rss / 1e6:.0f} MB" for name, one in processes.items())


def report(server: Server, page: Page, start: float, end: float) -> None:
    seen = page.evaluate("firstSeen")
    rows = server.query("select id, arrived_at, outcome from monitoring_frame")
    arrivals = {pk: (datetime.fromisoformat(f"{time}Z").timestamp(), outcome) for pk, time, outcome in rows}
    counted = {pk: one for pk, one in arrivals.items() if start <= one[0] < end}
    delays = [seen[str(pk)] - time for pk, (time, _) in counted.items() if str(pk) in seen]
    dropped = sum(outcome == "dropped" for _, outcome in counted.values())
    median, high, worst = np.percentile(delays, (50, 95, 100))
    print(f"{len(counted):,} frames, {dropped:,} dropped, {len(counted) - len(delays):,} never on the wall")
    print(f"Arrival to the wall: median {median:.2f} s, p95 {high:.2f} s, worst {worst:.2f} s")
    print(
        "Troubles:", sorted({key.split()[0] for (key,) in server.query("select key from monitoring_trouble")})
    )


def run(options: argparse.Namespace, scratch: Path, web: Web, page: Page) -> None:
    if options.training:
        manage(
            scratch / "data",
            "import_images",
            write_classes(scratch / "frames", days=30),
            "--dataset",
            "d",
            "--task",
            "sandstorm",
        )
    server = Server(scratch / "data", SKYSIFT_PROBE="false")
    try:
        api = Api(server)
        for number in range(options.cameras + options.hung):
            address = f"{web.url}/{number if number < options.cameras else 'hung'}"
            api(
                "cameras",
                {
                    "name": f"Camera {number:03}",
                    "station": "Site",
                    "address": address,
                    "interval_s": options.interval,
                },
            )
        if options.training:
            api("runs", {"dataset": "d", "model": "mmfn", "preset": "paper", "epochs": 1000})
            wait_for(lambda: api("jobs/1")["stage"].startswith("Epoch"))
        sign_in(page, server)
        page.evaluate(NOTE_FRAMES)
        page.wait_for_timeout(30_000)
        start = time.time()
        for minute in range(1, options.minutes + 1):
            page.wait_for_timeout((start + 60 * minute - time.time()) * 1000)
            [(waiting,)] = server.query("select count(*) from monitoring_frame where outcome = 'waiting'")
            print(
                f"Minute {minute}: {waiting} waiting, processors {psutil.cpu_percent():.0f}%, "
                f"{megabytes(server)}",
                flush=True,
            )
        end = time.time()
        page.wait_for_timeout(10_000)
        report(server, page, start, end)
        if options.training:
            print("Training:", api("jobs/1")["stage"])
    finally:
        server.stop()


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    for name, usual in (("cameras", 100), ("hung", 10), ("interval", 10), ("minutes", 10)):
        parser.add_argument(f"--{name}", type=int, default=usual)
    parser.add_argument("--training", action="store_true")
    pictures = photograph(6)
    print(f"Frames of {np.mean(list(map(len, pictures))) / 1000:.0f} kB")
    with tempfile.TemporaryDirectory() as folder, Web() as web, sync_playwright() as playwright:
        web.RequestHandlerClass, web.films = Cameras, defaultdict(lambda: itertools.cycle(pictures))
        page = launch_browser(playwright).new_page(viewport={"width": 1920, "height": 1080})
        run(parser.parse_args(), Path(folder), web, page)
