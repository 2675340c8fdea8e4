"""Time labelling beside Label Studio, back to back and by one method.

python -m benchmarks.labelling PEER_SCRIPT [--sizes 100000 1000000]

PEER_SCRIPT measures Label Studio and prints JSON. Its pictures, its browser probe and its statistics are
imported from it and used unchanged here.
"""

import argparse
import http.client
import importlib.util
import json
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from types import ModuleType
from typing import Any
from uuid import uuid4

from playwright.sync_api import Browser, sync_playwright

from ml.tasks import SKY
from tests.system.server import Server, environment, find_browser, manage, sign_in, wait_for

ROUNDS, WARM_UP, REPEATS = 30, 2, 5
FILTERS = {
    "none": "",
    "middle page": "older={middle}",
    "station": "station=s07",
    "unlabelled": "status=open",
    "class": "label=cirrus",
    "time": "since=2026-06-10T00:00&until=2026-06-11T00:00",
    "labeller": "labeller=labeller1",
    "common weather": "humidity_pct_min=80",
    "uncommon weather": "wind_speed_ms_min=11",
    "rare weather": "wind_speed_ms_min=15",
    "seasonal weather": "temperature_c_min=31",
    "disagreement": "disagrees_with=1",
    "class, station and weather": "label=cirrus&station=s07&humidity_pct_min=80",
}
Figures = dict[str, Any]


class Client:
    """With the browser's cookies and one connection a call, as for the peer."""

    def __init__(self, server: Server, cookies: dict[str, str]) -> None:
        self.port = int(server.port)
        jar = "; ".join(f"{name}={value}" for name, value in cookies.items())
        self.headers = {
            "Cookie": jar,
            "X-CSRFToken": cookies["csrftoken"],
            "Content-Type": "application/json",
            "Connection": "close",
        }

    def __call__(self, path: str, body: object = None) -> tuple[float, bytes]:
        started, connection = time.perf_counter(), http.client.HTTPConnection("127.0.0.1", self.port)
        connection.request("POST" if body else "GET", path, json.dumps(body) if body else None, self.headers)
        response = connection.getresponse()
        content = response.read()
        connection.close()
        assert response.status < 300, content
        return (time.perf_counter() - started) * 1000, content


def label_in_browser(
    peer: ModuleType, browser: Browser, server: Server, cookies: dict[str, str], is_remote: bool
) -> Figures:
    """The peer's pace is 600 ms a label. On the slow link it is one label a second."""
    tab, waits, pressed = peer.Page(browser, server.url, cookies), [], []
    if is_remote:
        link = {
            "offline": False,
            "latency": 50,
            "downloadThroughput": 1_250_000,
            "uploadThroughput": 1_250_000,
        }
        tab.cdp.send("Network.emulateNetworkConditions", link)
    tab.page.goto(f"{server.url}/label/archive/", wait_until="commit")
    tab.page.wait_for_function("() => probe.shown()")
    for number in range(ROUNDS):
        tab.page.wait_for_timeout(950 if is_remote else 600)
        pressed.append((int(tab.page.evaluate("probe.shown()").split("/")[-3]), SKY.class_keys[number % 7]))
        tab.page.evaluate(f"probe.arm('{number % 7 + 1}')")
        tab.page.keyboard.press(str(number % 7 + 1))
        waits.append(tab.page.evaluate("probe.done"))
    tab.page.get_by_text("All saved").wait_for()
    tab.context.close()
    assert (
        server.query(f"select sample_id, label from labeling_label order by id desc limit {ROUNDS}")[::-1]
        == pressed
    )
    return peer.summary(waits)


def page_kilobytes(peer: ModuleType, browser: Browser, server: Server, cookies: dict[str, str]) -> int:
    tab = peer.Page(browser, server.url, cookies)
    tab.load("/label/archive/", "probe.shown()")
    pictures = "performance.getEntriesByType('resource').filter(one => one.name.includes('/image/'))"
    weight = tab.bytes - tab.page.evaluate(f"{pictures}.reduce((sum, one) => sum + one.encodedBodySize, 0)")
    tab.context.close()
    return round(weight / 1000)


def api_loop(peer: ModuleType, call: Client) -> Figures:
    wish, fetches, saves = {"dataset": "archive", "visit": str(uuid4()), "count": 1}, [], []
    for number in range(ROUNDS + WARM_UP):
        taken, answer = call("/api/v1/queue/", wish)
        [sample] = json.loads(answer)["results"]
        label = {"sample": sample["id"], "label": SKY.class_keys[number % 7], "uuid": str(uuid4())}
        fetches.append(taken)
        saves.append(
            call("/api/v1/labels/", label | {"is_blind": True, "suggestion": sample["suggestion"]})[0]
        )
    return {"fetch": peer.summary(fetches[WARM_UP:]), "save": peer.summary(saves[WARM_UP:])}


def settle(server: Server) -> None:
    """Wait until the probe has caught up, so that one stage's labels do not weigh on the next."""
    done = (
        "select 1 from probe_probe join jobs_job on id = job_id "
        "where status = 'succeeded' and seen_changes = (select sum(changes) from samples_tally)"
    )
    wait_for(lambda: server.query(done), seconds=1800)


def measure_server(peer: ModuleType, browser: Browser, server: Server, size: int) -> Figures:
    page, name, password = browser.new_page(), f"timer-{uuid4()}", str(uuid4())
    account = ("createsuperuser", "--noinput", "--username", name, "--email", "")
    manage(server.folder, *account, DJANGO_SUPERUSER_PASSWORD=password).check_returncode()
    sign_in(page, server, name, password)
    cookies = {cookie["name"]: cookie["value"] for cookie in page.context.cookies()}
    page.close()
    call, figures = Client(server, cookies), {}
    settle(server)

    def timed(path: str) -> Figures:
        return peer.summary([call(path)[0] for _ in range(REPEATS)])

    figures["gallery"] = {
        name: timed(f"/data/datasets/archive/?{query.format(middle=size // 2)}")
        for name, query in FILTERS.items()
    }
    figures["counts"] = {
        name: timed(f"/api/v1/samples/?dataset=archive&{query}")
        for name, query in FILTERS.items()
        if name not in ("none", "middle page")
    }
    figures["export"] = {
        kind: round(call(f"/api/v1/exports/?dataset=archive&kind={kind}")[0] / 1000, 2)
        for kind in ("csv", "label-studio")
    }
    figures["api"] = api_loop(peer, call)
    for name, is_remote in (("browser", False), ("browser_remote", True)):
        settle(server)
        figures[name] = label_in_browser(peer, browser, server, cookies, is_remote)
    settle(server)
    figures["page_kb"] = page_kilobytes(peer, browser, server, cookies)
    wish = {"dataset": "archive", "count": 60, "station": 1, "sample": size // 2}
    figures["sources"] = {
        source: peer.summary(
            [
                call("/api/v1/queue/", wish | {"visit": str(uuid4()), "source": source})[0]
                for _ in range(REPEATS)
            ]
        )
        for source in ("similarity", "suggestion", "timeline", "like", "wrong")
    }
    figures["pages"] = {
        name: timed(f"/label/archive/{name}") for name in ("", "review/", "progress/", "guide/")
    }
    return figures


def prepare(peer: ModuleType, scratch: Path, size: int) -> Path:
    seed, data = scratch / "seed", scratch / str(size)
    if not seed.exists():
        pictures = peer.make_images(scratch / "pictures", 300)
        rows = [f"{path.name},{SKY.class_keys[number % 7]}" for number, path in enumerate(pictures[:70])]
        (scratch / "labels.csv").write_text("\n".join(["file,label", *rows]))
        for command in (
            ("import_images", scratch / "pictures", "--task", "sky", "--timezone", "UTC"),
            ("import_labels", scratch / "labels.csv"),
            ("check_labels",),
            ("train", "--model", "probe"),
        ):
            manage(seed, *command, "--dataset", "archive").check_returncode()
    shutil.copytree(seed, data)
    subprocess.run([sys.executable, "-m", "benchmarks.archive", str(size)], env=environment(data), check=True)
    return data


def measure(peer: ModuleType, data: Path, size: int) -> Figures:
    server = Server(data)
    try:
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=find_browser(), args=peer.CHROMIUM_ARGS)
            return measure_server(peer, browser, server, size)
    finally:
        server.stop()


def compare(theirs: Figures, ours: Figures) -> None:
    """The slowest of our filters stands against the quickest of theirs, and likewise for exports."""
    keys, remote = (
        theirs["browser_100000"]["submit_to_next_image"],
        theirs["browser_300_rtt50_10mbit"]["submit_to_next_image"],
    )
    rows = {
        **{
            f"Key to next image, {name}": (keys[name], ours["browser"][name])
            for name in ("median_ms", "p95_ms")
        },
        **{
            f"On the slow link, {name}": (remote[name], ours["browser_remote"][name])
            for name in ("median_ms", "p95_ms")
        },
        "Save, ms": (theirs["api_100000"]["submit"]["median_ms"], ours["api"]["save"]["median_ms"]),
        "Fetch, ms": (theirs["api_100000"]["next_task"]["median_ms"], ours["api"]["fetch"]["median_ms"]),
        "Gallery, ms": (
            min(one["median_ms"] for one in theirs["data_manager_100000"].values()),
            max(one["median_ms"] for one in ours["gallery"].values()),
        ),
        "Gallery and its later count, ms": (
            min(one["median_ms"] for one in theirs["data_manager_100000"].values()),
            max(
                one["median_ms"] + ours["gallery"][name]["median_ms"] for name, one in ours["counts"].items()
            ),
        ),
        "Export, s": (
            min(one["seconds"] for one in theirs["export_100000"].values()),
            max(ours["export"].values()),
        ),
        "Page, kB": (theirs["page_weight"]["labelling_cold_cache"]["wire_mb"] * 1000, ours["page_kb"]),
    }
    for name, (their, our) in rows.items():
        print(
            f"{name:32} Label Studio {their:8.1f}   skysift {our:7.2f}   {their / our:5.1f}×", file=sys.stderr
        )


def compare_sizes(small: Figures, large: Figures) -> None:
    def medians(figures: Figures) -> dict[str, float]:
        timed = (
            {name: figures[name] for name in ("browser", "browser_remote")}
            | figures["api"]
            | figures["gallery"]
        )
        return {name: one["median_ms"] for name, one in timed.items()}

    for (name, before), after in zip(medians(small).items(), medians(large).values(), strict=True):
        print(
            f"{name:32} 100,000 {before:6.1f} ms   a million {after:6.1f} ms   {after / before:4.1f}×",
            file=sys.stderr,
        )


def load_peer(script: Path) -> ModuleType:
    spec = importlib.util.spec_from_file_location("peer", script)
    assert spec and spec.loader
    spec.loader.exec_module(peer := importlib.util.module_from_spec(spec))
    return peer


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer_script", type=Path)
    parser.add_argument("--sizes", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--alone", action="store_true", help="Leave Label Studio out.")
    arguments = parser.parse_args()
    peer, figures = load_peer(arguments.peer_script), {}
    with tempfile.TemporaryDirectory() as scratch:
        folders = {size: prepare(peer, Path(scratch), size) for size in arguments.sizes}
        if not arguments.alone:
            run = subprocess.run([sys.executable, arguments.peer_script], stdout=subprocess.PIPE, check=True)
            figures["label_studio"] = json.loads(run.stdout)
        for size, data in folders.items():
            figures[str(size)] = measure(peer, data, size)
    print(json.dumps(figures, indent=1))
    if {"label_studio", "100000"} <= figures.keys():
        compare(figures["label_studio"], figures["100000"])
    if {"100000", "1000000"} <= figures.keys():
        compare_sizes(figures["100000"], figures["1000000"])


if __name__ == "__main__":
    main()
