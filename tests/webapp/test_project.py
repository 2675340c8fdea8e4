"""Things that are written in two places, and must agree."""

import re
import tomllib
from pathlib import Path

from django.core.management import call_command
from packaging.requirements import Requirement

ROOT = Path(__file__).parents[2]


def test_every_setting_is_documented():
    def named_in(*paths):
        return {name for path in paths for name in re.findall(r"SKYSIFT_[A-Z_]+", path.read_text())}

    assert named_in(*ROOT.glob("webapp/**/*.py")) == named_in(ROOT / "docs/settings.md")


def test_requirements_pin_every_declared_dependency():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    declared = map(Requirement, project["dependencies"] + project["optional-dependencies"]["dev"])
    pins = dict(re.findall(r"^([\w-]+).*==(.+)$", (ROOT / "requirements.txt").read_text(), re.M))
    assert [one.name for one in declared if pins[one.name] not in one.specifier] == []


def test_the_api_description_is_valid_and_complete(tmp_path):
    call_command("spectacular", "--validate", "--fail-on-warn", file=str(tmp_path / "api.yaml"))
    assert "/api/v1/labels/{uuid}/undo/" in (tmp_path / "api.yaml").read_text()
