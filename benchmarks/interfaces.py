"""Time the commands, the API and the pages on small and large synthetic inputs.

python -m benchmarks.interfaces [sqlite|postgresql]
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import nullcontext
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path

import numpy as np
import psutil
from PIL import Image
from playwright.sync_api import Page, sync_playwright

from tests.pictures import write_classes
from tests.services import Postgres
from tests.system.server import Server, environment, launch_browser, manage, sign_in, wait_for

START = datetime.fromisoformat("2024-01-01T00:00Z")
ADDRESSES = {
    "Samples in the API": "/api/v1/samples/?dataset=frames&unlabelled=true",
    "Data overview": "/data/",
    "Gallery": "/data/datasets/frames/?status=open",
    "Labelling page": "/label/frames/",
    "Monitor": "/monitor/",
    "Models": "/models/",
    "A model": "/models/1/",
    "Status": "/admin/status/",
    "Metrics": "/metrics",
    "Audit trail": "/admin/audit/",
    "A dataset's dashboard": "/monitor/frames/",
    "Predictions in the API": "/api/v1/predictions/?model=1&is_test=false",
}


def seconds(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def command(data: Path, *arguments: object) -> float:
    return seconds(lambda: manage(data, *arguments).check_returncode())


def use_new_database(postgres: Postgres | None) -> None:
    if postgres:
        os.environ["SKYSIFT_DATABASE_URL"] = postgres.new_database()


def write_photos(folder: Path, count: int) -> Path:
    """1024×1024 JPEGs of about 200 kB, made distinct by a number after their end marker."""
    texture = np.random.default_rng(count).integers(0, 255, (96, 96, 3), dtype=np.uint8)
    folder.mkdir()
    Image.fromarray(texture).resize((1024, 1024), Image.Resampling.BICUBIC).save(folder / ".base", "JPEG")
    for number in range(count):
        name = f"{START + timedelta(minutes=number):%Y%m%d_%H%M%S}Z.jpg"
        (folder / name).write_bytes((folder / ".base").read_bytes() + str(number).encode())
    return folder


def time_commands(scratch: Path, postgres: Postgres | None) -> None:
    data = scratch / "commands"
    use_new_database(postgres)
    command(data, "check_files")
    for asked in (["--help"], ["train", "--help"], ["serve", "--help"]):
        print(f"{' '.join(asked)}: {statistics.median(command(data, *asked) for _ in range(5)):.2f} s")
    for count in (100, 3000):
        place = ("--dataset", count, "--task", "sky", "--station", count)
        taken = command(data, "import_images", write_photos(scratch / str(count), count), *place)
        print(f"{count:,} photos:\n  import_images: {taken:.1f} s")
        rows = (f"{path.name},cirrus" for path in (scratch / str(count)).glob("*.jpg"))
        (scratch / "labels.csv").write_text("\n".join(["file,label", *rows]))
        print(f"  import_labels: {command(data, 'import_labels', scratch / 'labels.csv', *place[:2]):.1f} s")
        taken = command(data, "export_labels", scratch / f"{count}.zip", *place[:2])
        print(f"  export_labels, zip: {taken:.1f} s")
        print(f"  check_files: {command(data, 'check_files'):.1f} s")
        print(f"  backup: {command(data, 'backup', scratch / f'{count}.tar'):.1f} s")
    for name in ("first", "again"):
        print(f"check_labels, 100 photos, {name}: {command(data, 'check_labels', '--dataset', 100):.1f} s")
    for count in (100, 3000):
        use_new_database(postgres)
        print(
            f"restore, {count:,} photos: "
            f"{command(scratch / f'new{count}', 'restore', scratch / f'{count}.tar'):.1f} s"
        )


def time_requests(page: Page, server: Server) -> None:
    for name, address in ADDRESSES.items():
        request = partial(page.request.get, server.url + address, fail_on_status_code=True)
        times = [seconds(request) for _ in range(15)]
        print(f"  {name}: {statistics.median(times) * 1000:.0f} ms")


def time_server(scratch: Path, page: Page, postgres: Postgres | None) -> None:
    use_new_database(postgres)
    data, frames = scratch / "server", write_classes(scratch / "frames")
    command(data, "import_images", frames, "--dataset", "frames", "--task", "sandstorm", "--timezone", "UTC")
    command(data, "train", "--dataset", "frames", "--model", "macnn", "--epochs", 3)
    first = Server(data, SKYSIFT_PROBE="false")
    first.stop()
    started = time.perf_counter()
    server = Server(data, SKYSIFT_PROBE="false")
    try:
        page.goto(server.url)
        print(f"Restart to the sign-in page: {time.perf_counter() - started:.1f} s")
        sign_in(page, server, password=first.password)
        time.sleep(10)
        print(f"Idle web process: {psutil.Process(server.process.pid).memory_info().rss / 1e6:.0f} MB")
        page.goto(f"{server.url}/models/1/")
        page.get_by_role("button", name="Deploy", exact=True).click()
        wait_for(lambda: server.query("select 1 from jobs_job where kind = 'score' and status = 'succeeded'"))
        page.goto("about:blank")
        for count in (1000, 100_000):
            subprocess.run(
                [sys.executable, "-m", "benchmarks.fill", str(count)], env=environment(data), check=True
            )
            print(f"{count:,} images, median of 15:")
            time_requests(page, server)
        print(
            "The web process after all that: "
            f"{psutil.Process(server.process.pid).memory_info().rss / 1e6:.0f} MB"
        )
    finally:
        server.stop()


if __name__ == "__main__":
    database = Postgres() if sys.argv[1:] == ["postgresql"] else nullcontext()
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright, database as postgres:
        time_commands(Path(folder), postgres)
        time_server(Path(folder), launch_browser(playwright).new_page(), postgres)
