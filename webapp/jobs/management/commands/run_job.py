import os
import signal
from contextlib import suppress
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from webapp.core import commands
from webapp.core.processes import STOP_SIGNALS, exit_with_parent
from webapp.jobs.claim import Claim
from webapp.jobs.models import Job
from webapp.jobs.runner import run_handler


class Command(commands.Command):
    help = "Run one claimed job. Workers start this themselves."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("job", type=int)
        parser.add_argument("claim", type=int)

    def handle(self, *args: Any, **options: Any) -> None:
        exit_with_parent()
        # Ctrl-C and systemd signal this process along with its worker, which then puts the job back.
        for number in STOP_SIGNALS:
            signal.signal(number, signal.SIG_IGN)
        # People who label, and predictions, come before training.
        os.nice(5)
        # When memory runs out, Linux should end this job, and not the database or the web server.
        with suppress(OSError):
            Path("/proc/self/oom_score_adj").write_text("1000")
        if job := Job.objects.filter(pk=options["job"], claims=options["claim"]).first():
            run_handler(Claim(job))
