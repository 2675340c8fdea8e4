"""Deciding which labelled pictures train, validate and test."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import date

from ml.errors import InputError
from ml.probe.reserve import SHARE as TEST_SHARE
from ml.training.splits import MIN_PER_CLASS, VALIDATION_SHARE, HeldOut, hold_out, latest
from webapp.labeling.models import Label
from webapp.samples.models import Dataset, Status
from webapp.training.likeness import Likeness
from webapp.training.models import Method, Split

SAME_DAY = "Training pictures come from the same station and day."
# A new picture may now and then link two settled groups. The leak check deals with a few of those.
PARTED_SHARE = 0.02


class Sides:
    """Holds places in `samples`. With `by_time`, the test pictures are those from the day `test_from` on."""

    def __init__(self, dataset: Dataset, by_time: bool, test_from: date | None, to_train: bool) -> None:
        self.dataset, self.by_time, self.test_from = dataset, by_time, test_from
        self.samples = list(dataset.samples.filter(status=Status.LABELLED).detailed().order_by("sha256"))
        self.everyone, self.likeness = range(len(self.samples)), Likeness(self.samples)
        self.groups = self.likeness.groups()
        self.left_out: set[int] = set()
        self.test, self.method = self._test()
        rest = self._other_than(self.test)
        counts = Counter(self._labels(rest))
        self.known = [row for row in rest if counts[self.samples[row].label] >= MIN_PER_CLASS]
        if (to_train and len(set(self._labels(self.known))) < 2) or not self.test:
            raise self._too_few()
        self.leaks = self._leaks()
        self.split = dict.fromkeys(self.known, Split.TRAIN) | dict.fromkeys(self.test, Split.TEST)
        self.split |= dict.fromkeys(self._validation(), Split.VALIDATION)

    def _test(self) -> tuple[list[int], Method]:
        if self.by_time:
            return self._from_a_day_on(), Method.TIME
        if in_folder := [row for row in self.everyone if self.samples[row].split == Split.TEST]:
            return in_folder, Method.FOLDERS
        swayed = Label.objects.standing().filter(sample__dataset=self.dataset).exclude(suggestion="")
        if swayed_ids := set(swayed.values_list("sample", flat=True)):
            return self._reserved(swayed_ids)
        settled = {row: one.side == Split.TEST for row, one in enumerate(self.samples) if one.side}
        held = self._hold_out(self.everyone, TEST_SHARE, MIN_PER_CLASS, settled)
        test = sorted(held.indices)
        others = {self.groups[row] for row in self._other_than(test)}
        if sum(self.groups[row] in others for row in test) > PARTED_SHARE * len(test):
            return test, Method.IMAGES
        return test, Method.DAYS if all(one.clock for one in self.samples) else Method.GROUPS

    def _from_a_day_on(self) -> list[int]:
        if untimed := sum(not one.clock for one in self.samples):
            raise InputError(
                f"A split by time needs every labelled picture's time, and {untimed:,} have none. "
                "Split by group instead."
            )
        days = [date.fromisoformat(one.clock[:10]) for one in self.samples]
        if not days:
            return []
        self.test_from = first = self.test_from or sorted(days)[int(len(days) * (1 - TEST_SHARE))]
        if not min(days) < first <= max(days):
            raise InputError(
                f"Testing from {first} leaves one side empty: the labels run from {min(days)} to {max(days)}."
            )
        return [row for row in self.everyone if days[row] >= first]

    def _reserved(self, swayed_ids: set[int]) -> tuple[list[int], Method]:
        """Pictures that the probe chose, or that were labelled beside its guess, are no fair test."""
        settled = defaultdict(set)
        for group, one in zip(self.groups, self.samples, strict=True):
            if one.side:
                settled[group].add(one.side == Split.TEST)
        test = []
        for row, one in enumerate(self.samples):
            sides = (
                {one.side == Split.TEST}
                if one.side
                else settled.get(self.groups[row], {bool(one.is_reserved)})
            )
            if all(sides) and not one.side and one.pk in swayed_ids:
                self.left_out.add(row)
            elif all(sides):
                test.append(row)
        rest = self._other_than(test)
        if not test:
            raise InputError(
                f"No test image of {self.dataset} has a label yet. They are the ones shown without a "
                "suggestion: label some more, one at a time."
            )
        by_day = all(self.samples[row].clock for row in test) and not self.likeness.sharing_a_day(test, rest)
        return test, Method.DRAWN_DAYS if by_day else Method.DRAWN

    def _validation(self) -> list[int]:
        if self.by_time:
            clocks = [self.samples[row].clock for row in self.known]
            return [self.known[at] for at in latest(self._labels(self.known), clocks, VALIDATION_SHARE)]
        sides = [self.samples[row].side for row in self.known]
        settled = {
            at: side == Split.VALIDATION for at, side in enumerate(sides) if side not in (None, Split.TEST)
        }
        held = self._hold_out(self.known, VALIDATION_SHARE, 1, settled).indices
        trained = {self.samples[row].label for at, row in enumerate(self.known) if at not in held}
        if not held or trained != set(self._labels(self.known)):
            # Relabelling has left a class, or the validation set, with nothing.
            held = self._hold_out(self.known, VALIDATION_SHARE, 1, {}).indices
        return [self.known[at] for at in held]

    def _leaks(self) -> dict[int, str]:
        """Why each test picture that stays out of the score does so."""
        copies = {
            row: f"It is a near-duplicate of {self.samples[other].path}."
            for row, other in self.likeness.copies(self.test, self.known)
        }
        if self.method != Method.FOLDERS:
            testable = set(self._labels([row for row in self.test if row not in copies]))
            if testable != set(self._labels(self.test)):
                self.method = Method.IMAGES
            return {row: why for row, why in copies.items() if self.samples[row].label in testable}
        leaks = dict.fromkeys(self.likeness.sharing_a_day(self.test, self.known), SAME_DAY) | copies
        if len(leaks) < len(self.test):
            return leaks
        if len(copies) == len(self.test):
            raise InputError(
                f"Every picture in the test folder of {self.dataset} has a near-duplicate outside it, so a "
                "score would mean nothing. Import test pictures from other days or cameras."
            )
        self.method = Method.FOLDERS_ON_SHARED_DAYS
        return copies

    def _other_than(self, rows: Sequence[int]) -> list[int]:
        return sorted(set(self.everyone) - set(rows) - self.left_out)

    def _hold_out(self, rows: Sequence[int], share: float, leave: int, settled: dict[int, bool]) -> HeldOut:
        return hold_out(self._labels(rows), [self.groups[row] for row in rows], share, leave, settled)

    def _labels(self, rows: Sequence[int]) -> list[str]:
        return [self.samples[row].label for row in rows]

    def _too_few(self) -> InputError:
        counts = Counter(self._labels(self.everyone))
        held = ", ".join(f"{count} {label}" for label, count in counts.most_common()) or "no labels"
        need = f"{MIN_PER_CLASS + 1} labelled images"
        if self.method in (Method.FOLDERS, Method.TIME) and counts:
            place = "outside the test folder" if self.method == Method.FOLDERS else f"before {self.test_from}"
            need = f"{MIN_PER_CLASS} labelled images {place}"
        if self.test:
            held += f", of which {len(self.known)} can be trained on"
        return InputError(
            f"Training needs at least two classes, each with {need}. {self.dataset} has {held}."
        )
