"""What a sample's labels come to. A verdict is a class, "later", or why the picture is unusable."""

from collections.abc import Sequence
from typing import NamedTuple

from ml.tasks import CLASSES
from webapp.labeling.models import Label, Source
from webapp.samples.models import Assurance, Reason, Status

REASONS = tuple(Reason.values)
ASIDES = (Status.LATER.value, *REASONS)


class Outcome(NamedTuple):
    """The derived fields of a Sample."""

    status: str
    label: str = ""
    reason: str = ""
    assurance: str = ""
    labeller_id: int | None = None


def meaning(verdict: str) -> str:
    """Two people who find a picture unusable agree, whatever their reasons."""
    return Status.UNUSABLE.value if verdict in REASONS else verdict


def title(verdict: str) -> str:
    if verdict in REASONS:
        return f"Unusable, {verdict}"
    return CLASSES[verdict].title if verdict in CLASSES else verdict.capitalize()


def opinions(standing: Sequence[Label]) -> list[Label]:
    """The labels that count, oldest first: the last that was not blind, and each voice's newest since."""
    voices: dict[object, Label] = {}
    for position, label in enumerate(standing):
        if not label.is_blind:
            # Putting off a review must not wipe out what was to be reviewed.
            if label.label == Status.LATER:
                continue
            voices.clear()
        voices[label.author_id if label.source == Source.PERSON else (label.source, position)] = label
    return [label for label in voices.values() if label.label != Status.LATER]


def resolve(standing: Sequence[Label]) -> Outcome:
    held = opinions(standing)
    if not held:
        return Outcome(Status.LATER if standing else Status.OPEN)
    first = held[0]
    labeller = first.author_id if first.source == Source.PERSON else None
    if len({meaning(one.label) for one in held}) > 1:
        # The earlier class stays in view until someone decides, but does not train.
        earlier = next(one.label for one in held if one.label not in REASONS)
        return Outcome(Status.DISPUTED, earlier, labeller_id=labeller)
    replaced = [] if first.is_blind else opinions(standing[: standing.index(first)])
    if labeller is None and len(held) == 1:
        assurance = Assurance.IMPORTED
    elif len(held) > 1 or first.label in [one.label for one in replaced]:
        assurance = Assurance.CHECKED
    else:
        assurance = Assurance.SINGLE
    if first.label in REASONS:
        return Outcome(Status.UNUSABLE, reason=first.label, assurance=assurance, labeller_id=labeller)
    return Outcome(Status.LABELLED, first.label, assurance=assurance, labeller_id=labeller)
