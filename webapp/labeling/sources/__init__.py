"""The ways to choose pictures for someone."""

from collections.abc import Callable
from typing import NamedTuple

from webapp.labeling.sources import browsing, review, unlabelled
from webapp.labeling.sources.wish import Pick, Wish


class Source(NamedTuple):
    title: str
    choose: Callable[[Wish], list[Pick]]
    # False where people go to a picture on purpose, so that they may see one that a colleague has.
    is_leased: bool = True


SOURCES = {
    "next": Source("Queue", unlabelled.next_in_queue),
    "similarity": Source("By similarity", unlabelled.by_similarity),
    "suggestion": Source("By suggestion", unlabelled.by_suggestion),
    "time": Source("By time", unlabelled.by_time),
    "later": Source("Put off", review.put_off),
    "disputed": Source("Disagreements", review.disputed),
    "wrong": Source("Likely wrong", review.likely_wrong),
    "twins": Source("Near-duplicates", review.conflicting_twins),
    "all": Source("As in the gallery", browsing.as_in_gallery, is_leased=False),
    "timeline": Source("Timeline", browsing.timeline, is_leased=False),
    "like": Source("Similar images", browsing.most_like, is_leased=False),
}
