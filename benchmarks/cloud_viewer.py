"""Time importing a tile, and zooming its result in a browser.

python -m benchmarks.cloud_viewer FOLDER

FOLDER is one tile's folder, with its result, as benchmarks.cloud_tile leaves it.
"""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
from playwright.sync_api import Page, sync_playwright

from benchmarks.cloud_tile import TARGET_DAY
from benchmarks.interfaces import command
from tests.system.server import Server, launch_browser, sign_in

ZOOMS = 15
ADOPT_RESULT = """
job = Job.objects.create(kind="remove_clouds", status="succeeded")
Reconstruction.objects.create(target=Scene.objects.get(), job=job, method="local", folder="out", summary={})
"""
# From the new range to the first frame after all three pictures are in place.
ZOOM = """async ([left, top, side]) => {
  const [chart, start] = [document.getElementById("rasters"), performance.now()];
  await Plotly.relayout(chart, { "xaxis.range": [left, left + side], "yaxis.range": [top + side, top] });
  while (chart.ariaBusy) await new Promise((resume) => setTimeout(resume));
  await new Promise(requestAnimationFrame);
  return performance.now() - start;
}"""


def zooms(page: Page, address: str) -> dict[str, list[int]]:
    """Median and worst milliseconds at random places, for each width of view."""
    page.goto(address)
    page.locator("#rasters image").first.wait_for()
    size, random = (
        page.evaluate("document.getElementById('rasters').layout.meta.size[0]"),
        np.random.default_rng(0),
    )
    taken = {}
    for side in (size // 2, size // 5, size // 10, size // 20, size // 100):
        places = random.integers(size - side, size=(ZOOMS, 2)).tolist()
        times = [page.evaluate(ZOOM, [*place, side]) for place in places]
        taken[f"{side} pixels"] = [round(np.median(times)), round(max(times))]
    return taken


if __name__ == "__main__":
    folder = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory(dir=folder) as scratch, sync_playwright() as playwright:
        data = Path(scratch)
        seconds = command(data, "import_scenes", folder / f"day-{TARGET_DAY}.tif", "--site", "Synthetic tile")
        print(json.dumps({"import_scenes seconds": round(seconds)}), flush=True)
        (data / "files/out").symlink_to(folder / "out")
        command(data, "shell", "-c", ADOPT_RESULT)
        server = Server(data, SKYSIFT_PROBE="false")
        try:
            page = launch_browser(playwright).new_page(viewport={"width": 1440, "height": 900})
            sign_in(page, server)
            for view in ("true", "ndvi"):
                print(
                    json.dumps({view: zooms(page, f"{server.url}/satellite/results/1/?view={view}")}),
                    flush=True,
                )
        finally:
            server.stop()
