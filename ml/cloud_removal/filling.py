"""Running a method over the windows of a scene, several at a time."""

from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import torch
from rasterio.windows import Window
from threadpoolctl import threadpool_limits

from ml.cloud_removal.methods import DEFAULT_METHOD, Filler, Method, method_named
from ml.cloud_removal.stack import Tile
from ml.cloud_removal.survey import require_something_to_learn, survey_of
from ml.cloud_removal.windows import Fill, blend
from ml.progress import Progress, Step, silent, within

# Each holds a window in memory.
MAX_WORKERS = 4


def fill_windows(
    method: Method, filler: Filler, numbers: Sequence[int], progress: Progress
) -> Iterator[tuple[int, Fill]]:
    """Files are read, and progress is told, in the caller's thread alone."""
    workers = min(len(numbers), MAX_WORKERS, torch.get_num_threads()) if method.is_thread_safe else 1
    running: deque[tuple[int, Future[Fill]]] = deque()
    with _pool(max(1, workers)) as pool:
        for started, number in enumerate(numbers):
            part = within(progress, started / len(numbers), (started + 1) / len(numbers))
            part(Step(0, "Filling"))
            work = filler.prepare(number)
            if workers == 1:
                yield number, work(part)
                continue
            running.append((number, pool.submit(work, silent)))
            if len(running) > workers:
                done, future = running.popleft()
                yield done, future.result()
        yield from ((number, future.result()) for number, future in running)


def fill_arrays(
    target: np.ndarray,
    references: Sequence[np.ndarray],
    method: str = DEFAULT_METHOD,
    seed: int = 0,
    progress: Progress = silent,
) -> tuple[np.ndarray, np.ndarray]:
    """Fill pictures (bands, rows, columns) that lie on one grid and are NaN where they are not clear.

    Returns:
        The filled target and its standard deviation. Both are NaN where it cannot be filled.
    """
    first, *others = (
        np.where(np.isfinite(one).all(axis=0), one, np.nan).astype(np.float32)
        for one in (target, *references)
    )
    tile, chosen = Tile(first, others), method_named(method)
    survey = survey_of(tile, silent)
    require_something_to_learn(survey.whole, "The target")
    names = [f"Band {number + 1}" for number in range(len(target))]
    filler = chosen.start(tile, survey, names, seed, within(progress, 0, chosen.start_share))
    fills = fill_windows(chosen, filler, range(len(survey.places)), within(progress, chosen.start_share, 1))
    whole = Window(0, 0, tile.shape[1], tile.shape[0])
    mean, deviation = blend(
        whole, len(target), ((survey.places[number].window, fill) for number, fill in fills)
    )
    return np.where(tile.clear, target, mean), np.where(tile.clear, 0, deviation)


@contextmanager
def _pool(workers: int) -> Iterator[ThreadPoolExecutor]:
    """The workers share the processor's threads between them."""
    threads = torch.get_num_threads()
    pool = ThreadPoolExecutor(workers, initializer=torch.set_num_threads, initargs=(threads // workers,))
    try:
        # NumPy's products here are small, and its idle threads would spin against torch's.
        with threadpool_limits({"libscipy_openblas": 1}):
            yield pool
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(threads)
