"""Giving freed memory back. glibc would keep what each thread's largest import once took."""

import ctypes
import platform
import threading
import time

M_ARENA_MAX = -8  # From malloc.h.
TRIM_SECONDS = 5


def keep_lean() -> None:
    """Call it before other threads start, so that they share one heap."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(M_ARENA_MAX, 1)
        threading.Thread(target=_trim_forever, args=[libc], daemon=True).start()


def _trim_forever(libc: ctypes.CDLL) -> None:
    while True:
        time.sleep(TRIM_SECONDS)
        libc.malloc_trim(0)
