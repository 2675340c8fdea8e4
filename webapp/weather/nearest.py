from bisect import bisect_left
from collections.abc import Sequence
from datetime import datetime, timedelta


def nearest(times: Sequence[datetime], moment: datetime, tolerance: timedelta) -> int | None:
    """The index in sorted `times` closest to `moment`, if within `tolerance`. A tie goes to the earlier."""
    after = bisect_left(times, moment)
    near = [i for i in (after - 1, after) if 0 <= i < len(times) and abs(times[i] - moment) <= tolerance]
    return min(near, key=lambda index: abs(times[index] - moment), default=None)
