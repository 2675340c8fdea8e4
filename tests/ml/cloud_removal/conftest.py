import os
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import rasterio
from rasterio import Affine

from ml.cloud_removal.pipeline import remove_clouds
from ml.cloud_removal.scenes import Scene


@pytest.fixture
def write(tmp_path):
    """Write an array as a raster in UTM, `shift` metres east of the usual corner, and give its path."""

    def write(name, values, pixel=20, shift=0, descriptions=None, **profile):
        values = np.asarray(values, np.uint8 if values.dtype == bool else None)
        values = values.reshape(-1, *values.shape[-2:])
        count, height, width = values.shape
        transform = Affine(pixel, 0, 500_000 + shift, 0, -pixel, 5_000_000)
        profile = {"driver": "GTiff", "crs": "EPSG:32633", "transform": transform} | profile
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        with rasterio.open(
            path, "w", count=count, height=height, width=width, dtype=values.dtype, **profile
        ) as file:
            file.write(values)
            if descriptions:
                file.descriptions = descriptions
        return path

    return write


@pytest.fixture
def site(write):
    """A two-band, 32×32 site whose truth is a linear function of one reference, with a square cloud."""
    random = np.random.default_rng(0)
    earlier = random.integers(1000, 3000, (2, 32, 32)).astype(np.uint16)
    truth = (earlier[::-1] * 1.5 + 200 + random.normal(0, 5, earlier.shape)).astype(np.uint16)
    cloud = np.zeros((32, 32), bool)
    cloud[8:20, 8:20] = True
    cloudy = np.where(cloud, 9000, truth)
    return SimpleNamespace(
        earlier=earlier,
        truth=truth,
        cloud=cloud,
        cloudy=cloudy,
        target=Scene(
            write("target.tif", cloudy, descriptions=("B04", "B08"), nodata=0), write("mask.tif", cloud)
        ),
        reference=Scene(write("reference.tif", earlier)),
    )


@pytest.fixture
def real():
    """The folder of real Sentinel-2 scenes."""
    if not os.environ.get("SKYSIFT_SAMPLE_DATA"):
        pytest.skip("SKYSIFT_SAMPLE_DATA is not set")
    return Path(os.environ["SKYSIFT_SAMPLE_DATA"], "cloud-removal")


@pytest.fixture
def fill(tmp_path):
    """Remove clouds into `out`, and give the summary with the arrays of the three results."""

    def fill(target, references, **options):
        result = SimpleNamespace(out=tmp_path / "out")
        result.summary = remove_clouds(target, references, result.out, **options)
        for name in ("filled", "uncertainty", "status"):
            with rasterio.open(result.out / f"{name}.tif") as file:
                setattr(result, name, file.read())
        result.status = result.status[0]
        return result

    return fill
