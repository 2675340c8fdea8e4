import json
import os
from pathlib import Path

import numpy as np
import pytest
import rasterio

from ml.cloud_removal.scenes import Scene

SAMPLE_DATA = os.environ.get("SKYSIFT_SAMPLE_DATA", "")


@pytest.mark.skipif(not SAMPLE_DATA, reason="SKYSIFT_SAMPLE_DATA is not set")
def test_error_is_close_to_that_of_an_independent_gaussian_process(write, fill):
    cases = Path(SAMPLE_DATA, "cloud-removal", "cases")
    ratios = []
    for case, peers in json.loads((cases / "peers.json").read_text()).items():
        mask = cases / f"{case}.tif"
        with rasterio.open(next(mask.parent.glob("truth_*.tif"))) as source, rasterio.open(mask) as flags:
            truth, cloud = source.read(), flags.read(1) != 0
            target = write(
                "target.tif", np.where(cloud, 1, truth), crs=source.crs, transform=source.transform
            )
        references = [Scene(path) for path in sorted(mask.parent.glob("references/*.tif"))]
        errors = (fill(Scene(target, mask), references).filled - truth)[:, cloud]
        ratios.append(np.sqrt(np.mean(errors**2)) / peers["paper GP, 1%"]["rmse"])
    assert np.exp(np.log(ratios).mean()) <= 1.1
