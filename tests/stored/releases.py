import tarfile
from pathlib import Path

RELEASES = sorted(Path(__file__).parent.glob("release_*.tar.xz"))


def unpack(release, folder):
    """Gives its data folder and its backup."""
    with tarfile.open(release) as tar:
        tar.extractall(folder, filter="data")
    return folder / "data", folder / "backup.tar"
