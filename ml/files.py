from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ml.errors import InputError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Write to the path that this gives, and `path` appears whole or not at all."""
    partial = path.with_name(f"{path.name}.partial")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def unzipping(refusal: str) -> Iterator[None]:
    """Damage becomes `refusal`. Each method of packing has errors of its own, with no common base."""
    try:
        yield
    except Exception as error:
        # A full disk has a number, and damaged bzip2 has none.
        if isinstance(error, InputError | MemoryError) or getattr(error, "errno", None):
            raise
        raise InputError(refusal) from error
