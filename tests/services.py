"""Real PostgreSQL and Redis servers on free loopback ports, each in a folder that is thrown away."""

import os
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from itertools import count
from pathlib import Path

import psycopg
import redis


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def postgres_programs():
    """Debian keeps them off the path."""
    on_path = [Path(found).resolve()] if (found := shutil.which("initdb")) else []
    return next(
        (one.parent for one in [*sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")), *on_path]), None
    )


class Service:
    stop_signal = signal.SIGTERM
    owner = {}

    def __init__(self):
        self.folder, self.port = Path(tempfile.mkdtemp(prefix="skysift-service-")), free_port()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *error):
        self.stop()
        shutil.rmtree(self.folder)

    def start(self):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        self.process = subprocess.Popen(self.command, cwd=self.folder, **quiet, **self.owner)
        while not self.answers():
            assert self.process.poll() is None, f"{self.command[0]} did not start"
            time.sleep(0.05)

    def stop(self):
        self.process.send_signal(self.stop_signal)
        self.process.wait()


class Postgres(Service):
    # Its "immediate" stop, after which it recovers as from a crash.
    stop_signal = signal.SIGQUIT

    def __init__(self):
        super().__init__()
        programs, self.numbers = postgres_programs(), count()
        if os.geteuid() == 0:
            nobody = pwd.getpwnam("nobody")
            self.owner = {"user": nobody.pw_uid, "group": nobody.pw_gid}
            os.chown(self.folder, nobody.pw_uid, nobody.pw_gid)
        create = [
            programs / "initdb",
            "-D.",
            "-Uskysift",
            "-Atrust",
            "-EUTF8",
            "--locale=C.UTF-8",
            "--no-sync",
        ]
        subprocess.run(create, cwd=self.folder, check=True, capture_output=True, **self.owner)
        self.command = [programs / "postgres", "-D.", "-h127.0.0.1", f"-p{self.port}", "-k", ""]

    def url(self, name="postgres"):
        return f"postgresql://skysift@127.0.0.1:{self.port}/{name}"

    def new_database(self):
        """Its URL."""
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {(name := f'skysift_{next(self.numbers)}')}")
        return self.url(name)

    def answers(self):
        try:
            psycopg.connect(self.url()).close()
        except psycopg.OperationalError:
            return False
        return True


class Redis(Service):
    """It saves nothing, so a restart loses every message."""

    stop_signal = signal.SIGKILL

    def __init__(self):
        super().__init__()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self.command = ["redis-server", "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]

    def answers(self):
        try:
            with redis.Redis.from_url(self.url) as client:
                return client.ping()
        except redis.ConnectionError:
            return False
