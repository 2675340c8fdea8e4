import signal
import threading
from contextlib import ExitStack
from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser
from filelock import FileLock, Timeout
from threadpoolctl import threadpool_limits
from waitress import create_server

from ml.errors import InputError
from webapp.accounts.users import FIRST_ADMIN, create_first_admin
from webapp.core import commands
from webapp.demo import steps as demo
from webapp.serving.scheduler import run_scheduler
from webapp.serving.watchers import LocalWatchers
from webapp.serving.workers import LocalWorkers

MAX_UPLOAD_BYTES = 8 * 2**30


class Command(commands.Command):
    help = "Run the web server and its Celery workers until Ctrl-C."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--demo", action="store_true", help="Use a separate folder, filled with synthetic data."
        )
        parser.add_argument("--port", type=int, default=8000, help="0 takes any free port. Default: 8000.")

    def handle(self, *args: Any, **options: Any) -> None:
        # Suggestions are tiny products, which extra threads only delay when the cores are busy.
        threadpool_limits(1, "blas")
        stop, workers, watchers = threading.Event(), LocalWorkers(), LocalWatchers()
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, lambda *_: stop.set())
        with ExitStack() as cleanup:
            try:
                cleanup.enter_context(FileLock(settings.DATA_DIR / "serve.lock", timeout=0))
            except Timeout:
                raise InputError(
                    f"skysift is already running on the data folder {settings.DATA_DIR}."
                ) from None
            server = _listen(options["port"])
            settings.PUBLIC_URL = settings.PUBLIC_URL or f"http://127.0.0.1:{server.effective_port}"
            cleanup.callback(workers.stop)
            cleanup.callback(watchers.stop)
            workers.start()
            if settings.DEMO:
                demo.begin()
            password = create_first_admin(renew=settings.DEMO)
            threading.Thread(target=server.run, daemon=True).start()
            self._announce(server.effective_port, password)
            run_scheduler(stop, workers.replace_dead, watchers.keep_running)
            # Let requests that have begun, such as a label being saved, finish.
            server.task_dispatcher.shutdown(timeout=3)

    def _announce(self, port: int, password: str | None) -> None:
        lines = [f"skysift is running at http://127.0.0.1:{port}/", f"Data folder: {settings.DATA_DIR}"]
        if password:
            lines += [f"Username: {FIRST_ADMIN}", f"Password: {password}"]
        else:
            lines += ["Lost your password? The changepassword command sets a new one."]
        if settings.DEMO:
            lines += ["This demo's data are synthetic. Its pages fill as its first runs finish."]
        self.stdout.write("\n".join([*lines, "Press Ctrl-C to stop."]))
        self.stdout.flush()


def _listen(port: int) -> Any:
    # Imported late, so that --help does not wait for the static files to be indexed.
    from webapp.wsgi import application

    try:
        return create_server(
            application, host="127.0.0.1", port=port, threads=8, max_request_body_size=MAX_UPLOAD_BYTES
        )
    except (OSError, ValueError) as error:
        raise InputError(f"Port {port} cannot be used: {error}. Choose another with --port.") from None
