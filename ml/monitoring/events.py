"""Turning a flickering probability into events. Cameras, videos and previews all go through `Tracker`."""

import math
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from typing import Any, Self

from ml.errors import InputError

MAX_PERSISTENCE = 60


@dataclass(frozen=True)
class Rule:
    """An event opens when `persistence` frames reach `open_at`, with at most one miss among them.

    It closes when twice as many in a row are below `close_at`.
    """

    open_at: float = 0.7
    close_at: float = 0.3
    persistence: int = 4

    def __post_init__(self) -> None:
        if not 0 < self.close_at < self.open_at < 1:
            raise InputError("The thresholds must lie between 0 and 1, and the closing one must be lower.")
        if not 1 <= self.persistence <= MAX_PERSISTENCE:
            raise InputError(f"The persistence must be 1 to {MAX_PERSISTENCE} frames.")


@dataclass
class Episode:
    """Times are in seconds."""

    start: float  # Of the first frame that counted towards it.
    opened: float
    end: float  # Of the last frame that still showed it.
    peak: float
    peak_time: float
    closed: float | None = None


@dataclass
class Tracker:
    """Give it only frames that could be assessed: losing sight then never closes an event."""

    rule: Rule
    # Frames further apart than this do not add up, and a storm after such a gap is a new one.
    max_gap: float = math.inf
    recent: list[tuple[float, float]] = field(default_factory=list)
    episode: Episode | None = None
    is_interrupted: bool = False

    def see(self, time: float, probability: float) -> Episode | None:
        """The episode that this frame opens, continues or closes."""
        if self.recent and time - self.recent[-1][0] > self.max_gap:
            self.recent, self.is_interrupted = [], True
        self.recent = [*self.recent, (time, probability)][-2 * self.rule.persistence :]
        if (self.episode is None or self.is_interrupted) and (new := self._opening()):
            self.episode, self.is_interrupted = new, False
        if (episode := self.episode) is None:
            return None
        if probability >= self.rule.close_at and not self.is_interrupted:
            episode.end = time
            if probability > episode.peak:
                episode.peak, episode.peak_time = probability, time
        if sum(one < self.rule.close_at for _, one in self.recent) == 2 * self.rule.persistence:
            episode.closed, self.episode = time, None
        return episode

    def _opening(self) -> Episode | None:
        high = [one for one in self.recent[-self.rule.persistence - 1 :] if one[1] >= self.rule.open_at]
        if len(high) < self.rule.persistence:
            return None
        (start, _), (now, _), (peak_time, peak) = high[0], self.recent[-1], max(high, key=lambda one: one[1])
        return Episode(start, now, now, peak, peak_time)

    def state(self) -> dict[str, Any]:
        """Ready for JSON, and for `resume`."""
        return {name: value for name, value in asdict(self).items() if name not in ("rule", "max_gap")}

    @classmethod
    def resume(cls, rule: Rule, max_gap: float, state: dict[str, Any]) -> Self:
        episode = state.get("episode")
        recent = list(map(tuple, state.get("recent", [])))
        return cls(rule, max_gap, recent, episode and Episode(**episode), state.get("is_interrupted", False))


@dataclass
class Collector:
    """Keeps every episode that its tracker finds."""

    tracker: Tracker
    episodes: list[Episode] = field(default_factory=list)

    def see(self, time: float, probability: float) -> None:
        before = self.tracker.episode
        if (episode := self.tracker.see(time, probability)) and episode is not before:
            self.episodes.append(episode)


def find_episodes(
    series: Iterable[tuple[float, float]], rule: Rule, max_gap: float = math.inf
) -> list[Episode]:
    """`series` holds times and probabilities, in order. One that is still open at the end counts."""
    collector = Collector(Tracker(rule, max_gap))
    for time, probability in series:
        collector.see(time, probability)
    return collector.episodes
