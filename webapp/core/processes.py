"""Child processes that never outlive their parent."""

import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress

from django.conf import settings

SPAWNED = "_SPAWNED_BY_SKYSIFT"
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def spawn(*arguments: str, own_group: bool = False) -> subprocess.Popen[bytes]:
    """Start a skysift command. It should call `exit_with_parent`."""
    search_path = [str(settings.PACKAGE_DIR.parent), *filter(None, [os.environ.get("PYTHONPATH")])]
    return subprocess.Popen(
        # -P keeps the working folder off the path, where it could shadow our packages.
        [sys.executable, "-P", "-m", "webapp", *arguments],
        stdin=subprocess.PIPE,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(search_path), SPAWNED: "1"},
        # Not a new session: Linux may share processor time by session, whatever the priorities.
        process_group=0 if own_group else None,
    )


def kill_group(process: subprocess.Popen[bytes]) -> None:
    """For one that was started in its own group."""
    with process, suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)


def stop_on_signals() -> threading.Event:
    stop = threading.Event()
    for number in STOP_SIGNALS:
        signal.signal(number, lambda *_: stop.set())
    return stop


def exit_with_parent() -> bool:
    """False unless `spawn` started this process. Its pipe closes however the parent ends, even by SIGKILL."""
    if SPAWNED not in os.environ:
        return False

    def watch() -> None:
        os.read(sys.stdin.fileno(), 1)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
    return True
