"""What `skysift` says before any command runs."""

import re
import tomllib
from pathlib import Path

import pytest
from django.core.management import get_commands, load_command_class

from tests.services import free_port
from tests.system.server import manage

ANY_COMMAND = ("export_labels", "--help")


@pytest.mark.parametrize("arguments", [(), ("--help",), ("help",)])
def test_help_lists_every_public_command_and_touches_nothing(data, arguments):
    finished = manage(data, *arguments, SKYSIFT_DATABASE_URL="nonsense")
    listed = dict(re.findall(r"^  (\w+) +(.+)$", finished.stdout, re.M))
    own = {name: app for name, app in get_commands().items() if app.startswith("webapp.")}
    from_django = {"createsuperuser", "changepassword"}
    public = own.keys() - from_django - {"run_job", "run_watch", "train_starter"}
    assert listed.keys() == public | from_django
    assert all(load_command_class(own[name], name).help.startswith(listed[name][:-1]) for name in public)
    assert finished.returncode == 0 and not data.exists()


def test_the_version_is_skysifts(data):
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    assert manage(data, "--version").stdout == f"skysift {project['version']}\n"
    assert not data.exists()


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("DATABASE_URL", "mysql://me:hunter2@127.0.0.1/skysift"),
        ("DATABASE_URL", "postgresql://me:hunter2/x@127.0.0.1/skysift"),
        ("DATABASE_URL", "postgresql://me:hunter2@127.0.0.1"),
        ("BROKER_URL", "127.0.0.1:6379"),
        ("PUBLIC_URL", "https://[::1"),
        ("DEMO", "ture"),
        ("WEIGHTS_DIR", "~no-such-user/weights"),
    ],
)
def test_a_mistyped_setting_is_named_in_one_line(data, name, value):
    finished = manage(data, *ANY_COMMAND, **{f"SKYSIFT_{name}": value})
    [line] = finished.stderr.splitlines()
    assert finished.returncode == 1 and line.startswith(f"SKYSIFT_{name} ") and "hunter2" not in line
    assert not data.exists()


def test_a_database_that_cannot_be_used_is_named_in_one_line(data, postgres):
    for url, cause in {
        postgres.url("absent"): '"absent" does not exist',
        postgres.url() + "?colour=blue": "colour",
        f"postgresql://me:hunter2@127.0.0.1:{free_port()}/skysift": "refused",
    }.items():
        finished = manage(data, "changepassword", "admin", SKYSIFT_DATABASE_URL=url)
        [line] = finished.stderr.splitlines()
        assert finished.returncode == 1 and "SKYSIFT_DATABASE_URL" in line and cause in line
        assert "hunter2" not in line


def test_a_damaged_database_is_named_in_one_line(data):
    data.mkdir()
    (data / "skysift.sqlite3").write_text("Not a database. " * 100)
    [line] = manage(data, "undo_weather", "0" * 32).stderr.splitlines()
    assert str(data) in line and "not a database" in line
