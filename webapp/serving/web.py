"""The web server, as `serve` and `run_web` run it."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.core.management.base import CommandParser
from threadpoolctl import threadpool_limits
from waitress import create_server

from ml.errors import InputError
from webapp.accounts.users import FIRST_ADMIN, create_first_admin
from webapp.serving.memory import keep_lean

EVERYWHERE = "0.0.0.0"
MAX_UPLOAD_BYTES = 8 * 2**30
BEHIND_PROXY = {"trusted_proxy": "*", "trusted_proxy_headers": {"x-forwarded-for", "x-forwarded-proto"}}


def add_port(parser: CommandParser) -> None:
    parser.add_argument("--port", type=int, default=8000, help="0 takes any free port. Default: 8000.")


@contextmanager
def serving(host: str, port: int) -> Iterator[str]:
    """Gives the address that it listens on."""
    # Imported late, so that --help does not wait for the static files to be indexed.
    from webapp.wsgi import application

    keep_lean()
    # Suggestions are tiny products, which extra threads only delay when the cores are busy.
    threadpool_limits(1, "blas")
    try:
        server = create_server(
            application,
            host=host,
            port=port,
            threads=8,
            # A browser keeps up to six open.
            connection_limit=900,
            asyncore_use_poll=True,
            max_request_body_size=MAX_UPLOAD_BYTES,
            **(BEHIND_PROXY if settings.IS_BEHIND_PROXY else {}),
        )
    except (OSError, ValueError) as error:
        raise InputError(f"Port {port} cannot be used: {error}. Choose another with --port.") from None
    address = f"http://{'127.0.0.1' if host == EVERYWHERE else host}:{server.effective_port}"
    settings.PUBLIC_URL = settings.PUBLIC_URL or address
    threading.Thread(target=server.run, daemon=True).start()
    try:
        yield address
    finally:
        # Let requests that have begun, such as a label being saved, finish.
        server.task_dispatcher.shutdown(timeout=3)


def announce(address: str) -> None:
    """It makes the first admin, whose password is shown only here."""
    lines = [f"skysift is running at {address}/", f"Data folder: {settings.DATA_DIR}"]
    if password := create_first_admin(renew=settings.DEMO):
        lines += [f"Username: {FIRST_ADMIN}", f"Password: {password}"]
    else:
        lines += ["Lost your password? The changepassword command sets a new one."]
    if settings.DEMO:
        lines += ["This demo's data are synthetic. Its pages fill as its first runs finish."]
    print(*lines, "Press Ctrl-C to stop.", sep="\n", flush=True)
