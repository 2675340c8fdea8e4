"""Fetching frames. Each camera has a thread of its own, so one that hangs delays no other."""

import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from functools import partial

from ml.errors import InputError
from webapp.monitoring import frames
from webapp.monitoring.models import Camera, Service, Source, Watch
from webapp.monitoring.pulse import Pulse
from webapp.monitoring.sources.folder import Folder
from webapp.monitoring.sources.grabbing import grab

logger = logging.getLogger(__name__)

CONNECTION = ("pk", "source", "address", "username", "password", "checks_certificate", "interval_s")
MAX_BACK_OFF_SECONDS, MAX_STAGGER_SECONDS = 60, 10
FOLDER_SECONDS, FOLDER_REST = 0.5, 20
GOLDEN_RATIO = 1.618034


class Capture:
    def __init__(self) -> None:
        self.pollers: dict[tuple[object, ...], Poller] = {}
        self.pulse = Pulse(Service.CAPTURE)
        # All writing goes through these, or each camera would hold a database connection.
        self.writers = ThreadPoolExecutor(2)

    def step(self) -> bool:
        """Start and stop threads to match the cameras' settings."""
        cameras = Camera.objects.filter(is_active=True).exclude(source=Source.PUSH)
        wanted = {tuple(getattr(one, name) for name in CONNECTION): one for one in cameras}
        for key in self.pollers.keys() - wanted.keys():
            self.pollers.pop(key).stopped.set()
        for key in wanted.keys() - self.pollers.keys():
            self.pollers[key] = Poller(wanted[key], self.writers)
            self.pollers[key].start()
        self.pulse.beat()
        return False


class Poller(threading.Thread):
    def __init__(self, camera: Camera, writers: ThreadPoolExecutor) -> None:
        super().__init__(daemon=True)
        self.camera, self.writers, self.stopped = camera, writers, threading.Event()
        self.folder = Folder(camera.address) if camera.source == Source.FOLDER else None

    def run(self) -> None:
        interval, failures = self.camera.interval_s, 0
        # Spread out, or all cameras' frames would arrive in one burst.
        pause = 0 if self.folder else self.camera.pk * GOLDEN_RATIO % 1 * min(interval, MAX_STAGGER_SECONDS)
        while not self.stopped.wait(pause):
            started = time.monotonic()
            failures = 0 if self._poll() else min(failures + 1, 10)
            taken = time.monotonic() - started
            if self.folder:
                pause = min(max(FOLDER_SECONDS, FOLDER_REST * taken), interval)
            elif failures:
                pause = min(interval * 2 ** (failures - 1), max(interval, MAX_BACK_OFF_SECONDS))
            else:
                pause = max(interval - taken, 0)

    def _poll(self) -> bool:
        return self._attempt(
            self._take_files if self.folder else partial(self._take, partial(grab, self.camera))
        )

    def _take_files(self) -> None:
        for found in self.folder.settled() if self.folder else ():
            # One bad file must not cost the others.
            self._attempt(partial(self._take, found.read, found.time))

    def _take(self, read: Callable[[], bytes], taken: datetime | None = None) -> None:
        content = read()
        if not self.stopped.is_set():
            self.writers.submit(frames.receive, self.camera, content, taken).result()

    def _attempt(self, work: Callable[[], None]) -> bool:
        try:
            work()
        except InputError as error:
            fault = str(error)
        except OSError as error:
            fault = f"The frame could not be stored: {error.strerror}."
        except Exception as error:
            # Only its kind: a library's message may hold the address.
            fault = f"Fetching failed with {type(error).__name__}."
            logger.warning("%s: %s", self.camera, fault)
        else:
            return True
        self.writers.submit(Watch.objects.filter(camera=self.camera).exclude(fault=fault).update, fault=fault)
        return False
