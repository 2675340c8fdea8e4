"""Which labelled pictures are too alike to lie on two sides of a split."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from webapp.samples.models import Sample, day_of
from webapp.samples.thumbprints import thumbprints_of


class Likeness:
    """Works on places in `samples`."""

    def __init__(self, samples: Sequence[Sample]) -> None:
        self.samples, self.prints = samples, thumbprints_of(samples)
        self.days = [day_of(one.station_id, one.clock, one.sha256) for one in samples]

    def groups(self) -> list[str]:
        """A camera's day is a group. A picture without a time joins its near-duplicates."""
        names = list(self.days)
        for members in map(sorted, self.prints.families(self._untimed(range(len(names))))):
            _, name = min((not self.samples[row].clock, self.days[row]) for row in members)
            for row in self._untimed(members):
                names[row] = name
        return names

    def copies(self, rows: Sequence[int], among: Sequence[int]) -> Iterator[tuple[int, int]]:
        """A fixed camera looks much the same every clear noon, but another day is another observation."""
        timed = [row for row in rows if self.samples[row].clock]
        yield from self.prints.copies(self._untimed(rows), among)
        yield from self.prints.copies(timed, self._untimed(among))
        others = self._by_date(among)
        for day, members in self._by_date(timed).items():
            yield from self.prints.copies(members, others[day])

    def sharing_a_day(self, rows: Sequence[int], among: Sequence[int]) -> list[int]:
        days = {self.days[row] for row in among}
        return [row for row in rows if self.days[row] in days]

    def _untimed(self, rows: Sequence[int]) -> list[int]:
        return [row for row in rows if not self.samples[row].clock]

    def _by_date(self, rows: Sequence[int]) -> dict[str, list[int]]:
        members = defaultdict(list)
        for row in rows:
            members[self.samples[row].clock[:10]].append(row)
        return members
