"""Finding the sample that a label file means by a path or an address."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from urllib.parse import unquote

from ml.errors import InputError

# Label Studio stores an upload as /data/upload/PROJECT/, eight hex digits and a tidied name.
UPLOADED = re.compile(r"(?:^|/)upload/\d+/[0-9a-f]{8}-([^/]+)$")
LOCAL_FILE = re.compile(r"/data/local-files/?\?d=(.+)")
WEB_ADDRESS = re.compile(r"https?://[^/]+/([^?#]+)")
EXTENSION = re.compile(r"\.(jpe?g|png|webp|gif|bmp|tiff?)$")

Parts = tuple[str, ...]


class PictureNames:
    """One path must be the end of the other, since the two may start from different folders."""

    def __init__(self, paths: Iterable[tuple[int, str]]) -> None:
        self.whole: dict[Parts, list[tuple[int, str]]] = defaultdict(list)
        self.endings: dict[Parts, list[tuple[int, str]]] = defaultdict(list)
        for pk, path in paths:
            parts = _parts(path)
            # People leave extensions out.
            for spelling in {parts, (*parts[:-1], EXTENSION.sub("", parts[-1]))}:
                self.whole[spelling].append((pk, path))
                for start in range(1, len(spelling)):
                    self.endings[spelling[start:]].append((pk, path))

    def find(self, written: str) -> int:
        path = path_in(written)
        parts = _parts(path)
        shorter = (self.whole[parts[start:]] for start in range(1, len(parts)) if parts[start:] in self.whole)
        if UPLOADED.search(written):
            # An upload has lost its folders, so it may be from any.
            found = self.whole.get(parts, []) + self.endings.get(parts, [])
        else:
            found = self.whole.get(parts) or self.endings.get(parts) or next(shorter, [])
            found = [one for one in found if one[1] == path] or found
        if len(found) > 1:
            raise InputError(
                f"It could be {found[0][1]} or {found[1][1]}. Give its whole path, or a sha256 column."
            )
        if not found:
            namesakes = self.endings.get(parts[-1:])
            hint = (
                f"It has {namesakes[0][1]}, in another folder." if namesakes else "Import the pictures first."
            )
            raise InputError(f"The dataset has no such picture. {hint}")
        return found[0][0]


def path_in(written: str) -> str:
    address = UPLOADED.search(written) or LOCAL_FILE.search(written) or WEB_ADDRESS.match(written)
    return unquote(address[1]) if address else written.replace("\\", "/").removeprefix("./")


def _parts(path: str) -> Parts:
    """Without what Label Studio, Windows or macOS would change in a name."""
    tidied = unicodedata.normalize("NFC", path).lower().replace(" ", "_")
    return tuple(re.sub(r"[^-\w./]", "", tidied).split("/"))
