"""The services of docker-compose.yml, as plain processes with the commands that it gives them."""

import subprocess
from pathlib import Path

import httpx
import psutil
import yaml

from tests.system.server import MANAGE, Api, Server, environment, manage, wait_for

COMPOSE_FILE = Path(__file__).parents[2] / "docker-compose.yml"
SERVICES = yaml.safe_load(COMPOSE_FILE.read_text())["services"]
WORKERS = ("worker-long", "worker-short", "worker-background")


class Team:
    def __init__(self, folder, database_url, broker_url):
        self.folder, self.processes, self.web = folder, [], None
        self.variables = {
            "SKYSIFT_DATABASE_URL": database_url,
            "SKYSIFT_BROKER_URL": broker_url,
            "SKYSIFT_PROBE": "false",
        }

    def manage(self, *arguments):
        return manage(self.folder, *arguments, **self.variables)

    def start_web(self):
        """On the same port as before, and on loopback alone."""
        command, *options = SERVICES["web"]["command"]
        port = self.web.port if self.web else 0
        self.web = Server(
            self.folder, *options, "--host=127.0.0.1", port=port, command=command, **self.variables
        )
        self.processes.append(self.web.process)

    def start(self, *services):
        if not self.web:
            self.start_web()
            self.password, self.api = self.web.password, Api(self.web)
        for name in services:
            command = [*MANAGE, *SERVICES[name]["command"]]
            self.processes.append(subprocess.Popen(command, env=environment(self.folder, **self.variables)))

    def health(self):
        signed = {"Authorization": f"Bearer {self.api.token}"}
        return httpx.get(f"{self.web.url}/healthz", headers=signed, timeout=30)

    def job(self, number):
        return self.api(f"jobs/{number}")

    def ended(self, number, seconds=240):
        return wait_for(lambda: (job := self.job(number))["finished_at"] and job, seconds)

    def worker_of(self, number):
        [(name,)] = self.web.query(f"select worker from jobs_job where id = {number}")
        return psutil.Process(int(name.partition("@")[0].rpartition(".")[2]))

    def close(self):
        for process in self.processes:
            with process:
                process.kill()
