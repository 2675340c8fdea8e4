"""The table of cloud removal methods. It names their code, so reading it does not import torch or GDAL."""

from collections.abc import Callable, Mapping, Sequence
from pkgutil import resolve_name
from typing import TYPE_CHECKING, NamedTuple, Protocol

from ml.errors import InputError
from ml.progress import Progress

if TYPE_CHECKING:
    from ml.cloud_removal.stack import Source
    from ml.cloud_removal.survey import Survey
    from ml.cloud_removal.windows import Fill


class Filler(Protocol):
    training_pixels: int

    def prepare(self, number: int) -> Callable[[Progress], Fill]:
        """Read what one window of the survey needs. The rest of its work may run in another thread."""


class Method(NamedTuple):
    """`start_share` is roughly the part of the time that goes before the first window."""

    title: str
    filler: str
    is_thread_safe: bool
    start_share: float

    def start(
        self, source: Source, survey: Survey, names: Sequence[str], seed: int, progress: Progress
    ) -> Filler:
        """`names` are those of the target's bands."""
        return resolve_name(self.filler)(source, survey, names, seed, progress)


METHODS: Mapping[str, Method] = {
    "local": Method("Local Gaussian process", "ml.cloud_removal.local.filler:LocalFiller", True, 0),
    # gpytorch's exact inference keeps its settings in globals.
    "paper": Method("The paper's Gaussian process", "ml.cloud_removal.paper.filler:PaperFiller", False, 0.2),
}
DEFAULT_METHOD = "local"


def method_named(name: str) -> Method:
    if name not in METHODS:
        raise InputError(f"There is no method {name!r}. Choose from: {', '.join(METHODS)}.")
    return METHODS[name]
