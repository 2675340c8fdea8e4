"""Time cloud removal beside stock Gaussian processes, on the same 512×512 crop in the same process.

python -m benchmarks.cloud_crop PEER_SCRIPT [--peers sparse exact scikit-learn] [--rounds 3]

PEER_SCRIPT has `crop()`, which gives a target, a reference and a mask, and `PEERS`, which fit and predict.
"""

import argparse
import json
import runpy
import statistics
import sys
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from ml.cloud_removal.filling import fill_arrays


def compare(script: Path, peers: list[str], rounds: int) -> dict[str, dict[str, object]]:
    sys.path.insert(0, str(script.parent))
    peer = runpy.run_path(str(script))
    target, reference, cloud = peer["crop"]()
    clear = np.flatnonzero(~cloud)
    sample = np.random.default_rng(0).permutation(clear)[: len(clear) // 100]
    inputs, outputs = (one.reshape(len(one), -1).T for one in (reference, target))

    def theirs(name: str) -> np.ndarray:
        return peer["PEERS"][name](inputs[sample], outputs[sample], inputs[cloud.ravel()])[0].T

    runs: dict[str, Callable[[], np.ndarray]] = {
        "skysift": lambda: fill_arrays(np.where(cloud, np.nan, target), [reference])[0][:, cloud],
        **{name: partial(theirs, name) for name in peers},
    }
    seconds: dict[str, list[float]] = {name: [] for name in runs}
    errors = {}
    for name, run in list(runs.items()) * rounds:
        start = time.perf_counter()
        mean = run()
        seconds[name].append(round(time.perf_counter() - start, 2))
        errors[name] = round(float(np.sqrt(np.mean((mean - target[:, cloud]) ** 2))), 4)
    ours = statistics.median(seconds["skysift"])
    return {
        name: {
            "seconds": taken,
            "times ours": round(statistics.median(taken) / ours, 1),
            "rmse": errors[name],
        }
        for name, taken in seconds.items()
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("script", type=Path)
    parser.add_argument("--peers", nargs="+", default=["sparse"])
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    print(json.dumps(compare(options.script, options.peers, options.rounds)))
