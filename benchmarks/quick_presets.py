"""Import real photos and train each quick preset through the browser, as an admin would.

    python -m benchmarks.quick_presets FOLDER [--seeds 0 1 2] [--keep DATA_DIR]

FOLDER holds sky/ and sandstorm/, each with train/ and test/ class folders.
"""

import argparse
import tempfile
import time
from pathlib import Path

from playwright.sync_api import Page, expect, sync_playwright

from tests.system.server import Server, launch_browser, sign_in

NETWORK_OF_TASK = {"sky": "MMFN", "sandstorm": "MA-CNN"}
HOUR_MS = 3_600_000


def import_photos(page: Page, server: Server, folder: Path) -> None:
    page.goto(f"{server.url}/data/import/images/")
    page.get_by_label("Task").select_option(folder.name)
    page.locator("#folder").set_input_files(folder)
    started = time.perf_counter()
    page.get_by_role("button", name="Import").click()
    expect(page.locator("#next")).to_be_visible(timeout=HOUR_MS)
    print(
        f"{folder.name}: {page.inner_text('#summary')} in {time.perf_counter() - started:.1f} s", flush=True
    )


def train(page: Page, server: Server, task: str, seed: int) -> None:
    page.goto(f"{server.url}/models/train/?dataset={task}")
    page.get_by_label(f"{NETWORK_OF_TASK[task]}:").check()
    page.get_by_label("Quick:").check()
    page.get_by_label("Seed").fill(str(seed))
    started = time.perf_counter()
    page.get_by_role("button", name="Start training").click()
    page.locator("#status.succeeded, #status.failed").wait_for(timeout=HOUR_MS)
    seconds = time.perf_counter() - started
    page.get_by_role("link", name="See the result").click()
    scores = f"accuracy {page.inner_text('#accuracy')}, weighted F1 {page.inner_text('#weighted_f1')}"
    print(f"{NETWORK_OF_TASK[task]}, seed {seed}: {scores}, {seconds:.0f} s", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    parser.add_argument("--keep", type=Path, help="A new data folder to leave the results in.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        server = Server(options.keep or Path(scratch), SKYSIFT_PROBE="false")
        try:
            page = launch_browser(playwright).new_page()
            sign_in(page, server)
            for task in NETWORK_OF_TASK:
                import_photos(page, server, options.folder / task)
                for seed in options.seeds:
                    train(page, server, task, seed)
        finally:
            server.stop()


if __name__ == "__main__":
    main()
