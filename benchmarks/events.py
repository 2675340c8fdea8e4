"""The starter on photos that it has not seen, events beside frame-by-frame thresholding, and `scan_video`.

python -m benchmarks.events DATA

DATA holds sandstorm/test/, sandstorm-other-source/ and video/.
"""

import json
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from itertools import groupby
from pathlib import Path

import av
import numpy as np
from PIL import Image

from benchmarks.interfaces import seconds
from ml.monitoring.events import Rule, find_episodes
from ml.starter.model import load_starter
from ml.training.evaluation import evaluate
from ml.training.examples import Example
from ml.training.model import Model
from ml.video import open_video
from tests.system.server import manage

SEQUENCES, CALM_FRAMES, STORM_FRAMES = 300, 100, (10, 40)
VIDEO_SECONDS, VIDEO_RATE = 120, 30
Found = list[tuple[float, float]]


def judged(model: Model, folder: Path) -> dict[bool, np.ndarray]:
    """The probabilities of the storms, and of the others."""
    photos = [Example(path, label=path.parent.name) for path in sorted(folder.glob("*/*"))]
    given = [one.probabilities for one in model.predict(photos)]
    scores = evaluate(photos, given)
    storms = scores["per_class"]["sandstorm"]
    print(
        f"{folder.name}: weighted F1 {scores['weighted_f1']:.3f}, recall {storms['recall']:.3f}, "
        f"precision {storms['precision']:.3f}"
    )
    values, is_storm = (
        np.array([one["sandstorm"] for one in given]),
        np.array([one.label == "sandstorm" for one in photos]),
    )
    return {True: values[is_storm], False: values[~is_storm]}


def sequences(pools: dict[bool, np.ndarray], hold: float) -> Iterator[tuple[np.ndarray, int]]:
    """Calm, a storm and calm again, with the storm's length. A photo stays for `hold` frames on average."""
    random = np.random.default_rng(0)

    def stretch(is_storm: bool, length: int) -> np.ndarray:
        return random.choice(pools[is_storm], length).repeat(random.geometric(1 / hold, length))[:length]

    for length in random.integers(*STORM_FRAMES, SEQUENCES):
        yield (
            np.concatenate([stretch(False, CALM_FRAMES), stretch(True, length), stretch(False, CALM_FRAMES)]),
            length,
        )


def by_rule(values: np.ndarray) -> Found:
    return [(one.opened, one.end) for one in find_episodes(enumerate(values.tolist()), Rule())]


def by_threshold(threshold: float, values: np.ndarray) -> Found:
    runs = (
        list(run)
        for is_high, run in groupby(range(len(values)), lambda at: values[at] >= threshold)
        if is_high
    )
    return [(run[0], run[-1]) for run in runs]


def compare(pools: dict[bool, np.ndarray], hold: float) -> None:
    methods = {
        "events": by_rule,
        **{f"frames at {one}": partial(by_threshold, one) for one in (0.5, Rule.open_at)},
    }
    for name, method in methods.items():
        delays, false, repeated = [], 0, 0
        for values, length in sequences(pools, hold):
            found = method(values)
            hits = [opened for opened, end in found if end >= CALM_FRAMES and opened < CALM_FRAMES + length]
            delays += [max(hits[0] - CALM_FRAMES, 0)] if hits else []
            false, repeated = false + len(found) - len(hits), repeated + len(hits[1:])
        print(
            f"  hold {hold}, {name}: {false} false, {SEQUENCES - len(delays)} missed, {repeated} repeated, "
            f"delay median {np.median(delays):.0f} and p95 {np.percentile(delays, 95):.0f} frames"
        )


def write_full_hd(source: Path, path: Path) -> None:
    """The real clip, enlarged, with fresh noise so that its bit rate is a camera's, and looped."""
    with open_video(source) as video:
        pictures = [one for _, one in video.pictures(0.01)]
    noise = np.random.default_rng(0).integers(0, 8, (1080 + 64, 1920, 3), dtype=np.uint8)
    with av.open(str(path), "w") as file:
        stream = file.add_stream("libx264", VIDEO_RATE, options={"preset": "veryfast", "g": "60", "b": "4M"})
        stream.cctx.width, stream.cctx.height, stream.cctx.pix_fmt = 1920, 1080, "yuv420p"
        for number in range(VIDEO_SECONDS * VIDEO_RATE):
            large = np.asarray(
                pictures[number % len(pictures)].resize((1920, 1080), Image.Resampling.NEAREST)
            )
            pixels = np.minimum(large, 247) + noise[number * 7 % 64 :][:1080]
            file.mux(stream.encode(av.VideoFrame.from_ndarray(pixels)))
        file.mux(stream.encode())


def time_scans(source: Path, scratch: Path) -> None:
    write_full_hd(source, scratch / "full-hd.mp4")
    manage(scratch, "migrate")
    for path in (source, scratch / "full-hd.mp4"):
        answers = []
        taken = seconds(lambda: answers.append(manage(scratch, "scan_video", path, "--json")))  # noqa: B023
        result = json.loads(answers[0].stdout)
        rate = path.stat().st_size * 8e-6 / result["duration_s"]
        print(
            f"{path.name}, {rate:.1f} Mbit/s: {len(result['events'])} events, {taken:.1f} s, "
            f"{result['duration_s'] / taken:.1f}× real time"
        )


if __name__ == "__main__":
    data, model = Path(sys.argv[1]), load_starter()
    for folder in ("sandstorm/test", "sandstorm-other-source"):
        pools = judged(model, data / folder)
        for hold in (1, 2, 5):
            compare(pools, hold)
    with tempfile.TemporaryDirectory() as scratch:
        time_scans(next((data / "video").glob("*.mp4")), Path(scratch))
