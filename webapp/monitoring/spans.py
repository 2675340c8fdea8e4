"""The stretch of time that a dashboard shows."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Self

from django.http import HttpRequest
from django.utils import timezone

from webapp.core.pages import id_in

LENGTHS = {
    "1h": timedelta(hours=1),
    "6h": timedelta(hours=6),
    "24h": timedelta(days=1),
    "7d": timedelta(days=7),
    "30d": timedelta(days=30),
    "1y": timedelta(days=365),
}
LATEST = datetime(2200, 1, 1, tzinfo=UTC)


def time_in(request: HttpRequest, name: str) -> datetime | None:
    """Addresses give times in seconds since 1970."""
    seconds = id_in(request, name)
    return datetime.fromtimestamp(min(seconds, LATEST.timestamp()), UTC) if seconds else None


@dataclass(frozen=True)
class Span:
    name: str
    end: datetime
    is_live: bool
    # The moment that a link pointed at.
    focus: datetime | None = None

    @classmethod
    def asked_in(cls, request: HttpRequest, usual: str = "6h") -> Self:
        name = request.GET["span"] if request.GET.get("span") in LENGTHS else usual
        now, focus = timezone.now(), time_in(request, "at")
        end = time_in(request, "until") or (focus + LENGTHS[name] / 2 if focus else now)
        return cls(name, min(end, now), end >= now, focus)

    @property
    def length(self) -> timedelta:
        return LENGTHS[self.name]

    @property
    def start(self) -> datetime:
        return self.end - self.length

    @property
    def refresh_seconds(self) -> int:
        return 3 if self.length <= LENGTHS["24h"] else 15

    @property
    def choices(self) -> list[tuple[str, str]]:
        return [(name, f"{name[:-1]} {name[-1]}") for name in LENGTHS]

    @property
    def earlier(self) -> int:
        return int(self.start.timestamp())

    @property
    def later(self) -> int:
        return int((self.end + self.length).timestamp())
