import os
from pathlib import Path

import pytest


@pytest.fixture
def sample_data():
    if not os.environ.get("SKYSIFT_SAMPLE_DATA"):
        pytest.skip("SKYSIFT_SAMPLE_DATA is not set")
    return Path(os.environ["SKYSIFT_SAMPLE_DATA"])
