"""Keeping a network fed."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor


def ahead[Item, Result](
    work: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> Iterator[Result]:
    """Like `map`, but in threads that run a little ahead of the reader, and no further."""
    with ThreadPoolExecutor(threads) as pool:
        yield from pool.map(work, items, buffersize=2 * threads)
