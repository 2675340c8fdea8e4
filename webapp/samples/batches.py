"""Putting a batch of pictures through a network, in a job."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from ml.errors import InputError
from webapp.jobs.models import Job
from webapp.samples.models import Sample


def each_readable[Result](
    samples: Sequence[Sample], work: Callable[[Sequence[Sample]], Iterable[Result]], job: Job, done: str
) -> Iterator[tuple[Sample, Result]]:
    """Each sample with its result. One lost file does not stop the others: the log says it was not `done`."""
    try:
        results = list(work(samples))
    except InputError as error:
        if len(samples) == 1:
            job.log.create(text=f"{samples[0].path} was not {done}. {error}")
            return
        for sample in samples:
            yield from each_readable([sample], work, job, done)
    else:
        yield from zip(samples, results, strict=True)
