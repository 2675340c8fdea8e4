import tomllib
from importlib import metadata
from pathlib import Path

PACKAGE_DIR = Path(__file__).resolve().parent


def version() -> str:
    """A checkout runs without being installed, and has its templates beside the package, not in it."""
    if (PACKAGE_DIR / "templates").is_dir():
        return metadata.version("skysift")
    with (PACKAGE_DIR.parent / "pyproject.toml").open("rb") as file:
        return tomllib.load(file)["project"]["version"]
