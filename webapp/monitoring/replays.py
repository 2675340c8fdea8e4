"""What another rule would have made of a camera's history."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from ml.monitoring.events import Episode, Rule, find_episodes
from webapp.monitoring.models import Camera, Event
from webapp.monitoring.storms import moment

# The newest so many, which is ten weeks of a frame a minute.
MAX_FRAMES = 100_000


@dataclass
class Replay:
    camera: Camera
    rule: Rule
    start: datetime
    end: datetime

    @cached_property
    def history(self) -> list[tuple[float, float]]:
        judged = self.camera.frames.filter(time__range=(self.start, self.end), storm__isnull=False)
        rows = judged.order_by("-time").values_list("time", "storm")[:MAX_FRAMES]
        return [(time.timestamp(), storm or 0) for time, storm in reversed(list(rows))]

    @property
    def since(self) -> datetime:
        return moment(self.history[0][0]) if len(self.history) == MAX_FRAMES else self.start

    @cached_property
    def episodes(self) -> list[Episode]:
        return find_episodes(self.history, self.rule, self.camera.max_gap.total_seconds())

    @cached_property
    def events(self) -> list[tuple[Event, bool]]:
        """Those that there were, and whether this rule would have had each too."""
        real = self.camera.events.filter(shown_until__gte=self.since, started_at__lte=self.end).defer(
            "attention"
        )
        return [(event, any(_overlap(event, one) for one in self.episodes)) for event in real]

    @property
    def summary(self) -> dict[str, int]:
        def count(verdict: str, is_kept: bool) -> int:
            return sum((event.verdict, kept) == (verdict, is_kept) for event, kept in self.events)

        new = [one for one in self.episodes if not any(_overlap(event, one) for event, _ in self.events)]
        return {
            "frames": len(self.history),
            "events": len(self.episodes),
            "events_as_they_were": len(self.events),
            "new": len(new),
            "confirmed_missed": count(Event.Verdict.CONFIRMED, False),
            "false_avoided": count(Event.Verdict.FALSE, False),
            "false_kept": count(Event.Verdict.FALSE, True),
        }


def _overlap(event: Event, episode: Episode) -> bool:
    return episode.start <= event.shown_until.timestamp() and event.started_at.timestamp() <= episode.end
