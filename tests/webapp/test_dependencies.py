"""pyproject.toml declares what the source needs, and nothing else."""

import ast
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[2]
LOADED_FOR_US = {
    "onnxscript": "torch.onnx",
    "redis": "kombu's transport for a team",
    "sqlalchemy": "kombu's transport on one machine",
    "torchvision": "timm",
    "tzdata": "zoneinfo, where the system has no zones",
}


def nodes_in(*files):
    return (node for file in files for node in ast.walk(ast.parse(file.read_bytes())))


@pytest.fixture(scope="module")
def providers():
    """The distributions that provide each top-level module."""
    return {module: set(map(canonicalize_name, names)) for module, names in packages_distributions().items()}


@pytest.fixture(scope="module")
def declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    return {canonicalize_name(Requirement(line).name) for line in project["dependencies"]}


@pytest.fixture(scope="module")
def imported():
    names = set()
    for node in nodes_in(*ROOT.glob("ml/**/*.py"), *ROOT.glob("webapp/**/*.py")):
        if isinstance(node, ast.Import):
            names.update(one.name for one in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            names.add(node.module)
    return {name.partition(".")[0] for name in names} - {*sys.stdlib_module_names, "ml", "webapp"}


def test_every_imported_module_is_declared(imported, providers, declared):
    assert {"torch", "django", "PIL"} <= imported
    assert {module for module in imported if not providers.get(module, set()) & declared} == set()


def test_every_declared_dependency_is_used(imported, providers, declared):
    # Django loads apps and middleware by their names.
    texts = (one.value for one in nodes_in(ROOT / "webapp/settings.py") if isinstance(one, ast.Constant))
    modules = imported | {text.partition(".")[0] for text in texts if isinstance(text, str)}
    used = {name for module in modules for name in providers.get(module, ())}
    assert declared - used - LOADED_FOR_US.keys() == set()
