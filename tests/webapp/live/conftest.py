from datetime import UTC, datetime, timedelta

import pytest
from django.utils import timezone

from tests.cameras import shot
from tests.webapp.live.helpers import add_camera
from webapp.monitoring import frames
from webapp.monitoring.analysis import Analysis
from webapp.monitoring.delivery import deliver
from webapp.monitoring.models import Channel
from webapp.monitoring.notices import tell_of_events
from webapp.monitoring.watchdog import Watchdog

KINDS = {"#": "storm", ".": "clear", "d": "dark", "g": "grey"}


class Watch:
    """The real analysis, notices and deliveries, stepped by hand on a clock that the test moves."""

    def __init__(self):
        self.now = datetime(2026, 5, 1, 6, tzinfo=UTC)
        self.analysis, self.watchdog = Analysis(), Watchdog()
        self.watchdog.started -= 10**6

    def wait(self, **time):
        self.now += timedelta(**time)
        self.tick()

    def show(self, camera, text):
        """A frame a minute."""
        for sign in text:
            self.now += timedelta(minutes=1)
            frames.receive(camera, shot(KINDS[sign]))
            self.tick()

    def tick(self):
        self.analysis.pulse.due = 0
        while self.analysis.step():
            pass
        self.look()

    def look(self):
        tell_of_events()
        self.watchdog.look()
        for channel in Channel.objects.all():
            deliver(channel.pk)


@pytest.fixture
def watch(monkeypatch, settings):
    settings.PUBLIC_URL = "https://sky.example.org"
    watch, real = Watch(), timezone.now

    class Clock(datetime):
        @classmethod
        def now(cls, tz=None):
            return watch.now

    # Fields hold the function itself as their default, so it is what the function reads that is replaced.
    monkeypatch.setitem(real.__globals__, "datetime", Clock)
    return watch


@pytest.fixture
def camera(watch):
    return add_camera()


@pytest.fixture
def hook(web):
    Channel.objects.create(name="Duty", address=web.hook)
    return web
