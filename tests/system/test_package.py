"""skysift as users install it. Each environment borrows the tests' dependencies, and downloads nothing."""

import re
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path
from urllib.request import urlopen

import pytest

from tests.system import server
from tests.system.server import manage, wait_for

ROOT = Path(__file__).parents[2]
OFFLINE = ("--quiet", "--no-deps", "--no-index", "--no-build-isolation", "--disable-pip-version-check")


def run(*command, **options):
    finished = subprocess.run(command, capture_output=True, text=True, **options)
    assert finished.returncode == 0, finished.stderr
    return finished.stdout


def files_in(folder):
    return {one.relative_to(folder) for one in folder.rglob("*") if one.is_file() and one.suffix != ".pyc"}


def wheel(folder):
    run(sys.executable, "-m", "pip", "wheel", *OFFLINE, "--wheel-dir", folder, ROOT)
    [built] = folder.glob("*.whl")
    return built


def repository(folder):
    """Of the files as they are now, so that a change is tested before it is committed."""
    for name in run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT).split(
        "\0"
    ):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    author = ("-c", "user.name=test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false")
    for arguments in (("init",), ("add", "."), (*author, "commit", "--message", "Test")):
        run("git", *arguments, cwd=folder)
    return f"git+{folder.as_uri()}"


@pytest.fixture(params=[wheel, repository])
def installed(request, tmp_path, monkeypatch):
    """The new environment's site-packages. Commands now run its `skysift`, in a folder of the user's."""
    source, home, work = request.param(tmp_path / "source"), tmp_path / "venv", tmp_path / "work"
    venv.create(home, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": str(home)}))
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    monkeypatch.delenv("PYTHONPATH", raising=False)
    run(home / "bin/python", "-m", "pip", "install", *OFFLINE, "--no-compile", "--ignore-installed", source)
    work.mkdir()
    for name in ("ml.py", "webapp.py"):
        (work / name).write_text("raise SystemExit('The file of the user was imported.')")
    monkeypatch.chdir(work)
    monkeypatch.setattr(server, "MANAGE", [str(home / "bin/skysift")])
    return packages


def test_an_installed_skysift_runs_the_demo(installed, start, data):
    for own, packed in {"ml": "ml", "templates": "webapp/templates", "static": "webapp/static"}.items():
        assert files_in(installed / packed) == files_in(ROOT / own)
    [release] = installed.glob("skysift-*.dist-info")
    assert manage(data, "--version").stdout.split() == release.stem.split("-")
    assert "import_images" in manage(data, "--help").stdout

    demo = start("--demo")
    with urlopen(demo.url) as response:
        assert "/accounts/login/" in response.url
        stylesheet = re.search(r'rel="stylesheet" href="/static/([^"]+)"', response.read().decode())[1]
    with urlopen(f"{demo.url}/static/{stylesheet}") as response:
        assert response.read() == (ROOT / "static" / stylesheet).read_bytes()
    # Progress shows that the handler has been imported and is at work.
    first_job = "select kind, error from jobs_job where id = 1 and (fraction > 0 or status = 'failed')"
    assert wait_for(lambda: demo.query(first_job)) == [("build_demo", "")]

    where = "import ml, webapp; print(ml.__path__[0], webapp.__path__[0], sep='\\n')"
    places = manage(data, "shell", "--no-imports", "-c", where, SKYSIFT_DEMO="true").stdout.splitlines()
    assert places == [str(installed / "ml"), str(installed / "webapp")]
    assert {one.environ()["PYTHONPATH"] for one in demo.children("run_worker")} == {str(installed)}
