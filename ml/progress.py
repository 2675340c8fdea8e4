"""How long work reports on itself. A callback cancels the work by raising."""

from collections.abc import Callable
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Step:
    """`fraction` runs from 0 to 1 in proportion to time; `log` and `curve` are kept with the job."""

    fraction: float
    stage: str
    log: str = ""
    curve: dict[str, float] | None = None


Progress = Callable[[Step], None]


def silent(step: Step) -> None:
    """The callback for callers who do not watch."""


def within(progress: Progress, start: float, end: float) -> Progress:
    """A callback for one part of the work, which spans `start` to `end` of the whole."""
    return lambda step: progress(replace(step, fraction=start + step.fraction * (end - start)))


def part_of(progress: Progress, start: float, end: float, name: str) -> Progress:
    """Like `within`, for one of several trainings, whose own logs and curves would be a muddle."""
    return lambda step: within(progress, start, end)(Step(step.fraction, f"{name}: {step.stage}"))
