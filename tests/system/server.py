"""A real `serve` process on a free loopback port, and a real browser for it."""

import json
import os
import re
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path
from urllib.request import Request, urlopen

import psutil
import psycopg
from playwright.sync_api import expect

PICTURES = 120
ISSUE_TOKEN = "from webapp.accounts.models import *; print(Token.issue(User.objects.earliest('pk'), 'test'))"
MANAGE = [sys.executable, str(Path(__file__).parents[2] / "manage.py")]


def environment(folder, **variables):
    return os.environ | {"SKYSIFT_DATA_DIR": str(folder), **variables}


def manage(folder, *arguments, **variables):
    command = [*MANAGE, *map(str, arguments)]
    return subprocess.run(command, env=environment(folder, **variables), capture_output=True, text=True)


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"Still waiting after {seconds} s"
        time.sleep(0.1)
    return result


def find_browser():
    """A path, or None for the browser that Playwright installs."""
    installed = filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome")))
    return os.environ.get("SKYSIFT_CHROMIUM") or next(installed, None)


def launch_browser(playwright):
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
    return playwright.chromium.launch(executable_path=find_browser(), args=quiet)


def sign_in(page, server, username="admin", password=None):
    page.goto(server.url)
    page.get_by_label("Username").fill(username)
    page.get_by_label("Password").fill(password or server.password)
    page.get_by_role("button", name="Sign in").click()
    page.wait_for_url("**/monitor/")


def stored(server, page):
    """Each picture's verdict, once the page has nothing left to send."""
    expect(page.locator("#saving")).to_have_text("All saved")
    rows = server.query("select status, label || reason from samples_sample order by path")
    return [status if status in ("later", "disputed") else verdict for status, verdict in rows]


class Server:
    """`serve`, or with `command` the web server alone."""

    def __init__(self, folder, *options, port=0, command="serve", **variables):
        self.variables = variables
        self.process = subprocess.Popen(
            [*MANAGE, command, *options, "--port", str(port)],
            env=environment(folder, **variables),
            stdout=subprocess.PIPE,
            text=True,
        )
        self.output = ""
        for line in self.process.stdout:
            self.output += line
            if "Ctrl-C" in line:
                break
        self.url, self.port = re.search(r"(http://127.0.0.1:(\d+))/", self.output).groups()
        self.folder = Path(re.search(r"Data folder: (.*)", self.output)[1])
        self.password = (re.findall(r"Password: (\w+)", self.output) or [None])[0]

    def manage(self, *arguments):
        return manage(self.folder, *arguments, **self.variables)

    def children(self, *words):
        everyone = psutil.Process(self.process.pid).children(recursive=True)
        return [one for one in everyone if is_alive(one) and set(words) <= set(one.cmdline())]

    def query(self, sql):
        url = environment(self.folder, **self.variables).get("SKYSIFT_DATABASE_URL")
        opened = psycopg.connect(url) if url else sqlite3.connect(self.folder / "skysift.sqlite3", timeout=30)
        with closing(opened) as database:
            return database.execute(sql).fetchall()

    def stop(self):
        with self.process:
            self.process.terminate()


class Api:
    def __init__(self, server):
        self.url = server.url
        self.token = server.manage("shell", "--no-imports", "-c", ISSUE_TOKEN).stdout.strip()

    def __call__(self, path, body=None):
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json"}
        content = None if body is None else json.dumps(body).encode()
        with urlopen(Request(f"{self.url}/api/v1/{path}/", content, headers)) as response:
            return json.load(response)


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
