import errno
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ml.errors import InputError


def is_there(path: Path) -> bool:
    """`Path.exists` would call a path missing that lies in a forbidden folder."""
    try:
        path.stat()
    except PermissionError as error:
        raise InputError(f"{path}: {error.strerror}.") from None
    except OSError, ValueError:
        return False
    return True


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
        # Damaged bzip2 has no number, and a zip that lacks its middle asks for an invalid seek.
        is_of_the_system = getattr(error, "errno", None) not in (None, errno.EINVAL)
        if is_of_the_system or isinstance(error, InputError | MemoryError):
            raise
        raise InputError(refusal) from error
