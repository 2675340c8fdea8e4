import os
import shutil
from pathlib import Path

import pytest

from tests.cameras import Web
from tests.services import Postgres, Redis, postgres_programs


@pytest.fixture
def sample_data():
    if not os.environ.get("SKYSIFT_SAMPLE_DATA"):
        pytest.skip("SKYSIFT_SAMPLE_DATA is not set")
    return Path(os.environ["SKYSIFT_SAMPLE_DATA"])


@pytest.fixture
def without_forms(monkeypatch):
    """Runs skip exporting to ONNX, which takes longer than a tiny training. The models predict in float32."""
    monkeypatch.setattr("ml.training.run.speed_up", lambda card, *rest: card)


@pytest.fixture
def web():
    with Web() as server:
        yield server


def installed(program, name):
    """CI has everything, so nothing is skipped there."""
    if not program and not os.environ.get("CI"):
        pytest.skip(f"{name} is not installed")


@pytest.fixture
def postgres():
    installed(postgres_programs(), "PostgreSQL")
    with Postgres() as server:
        yield server


@pytest.fixture
def broker():
    installed(shutil.which("redis-server"), "Redis")
    with Redis() as server:
        yield server
