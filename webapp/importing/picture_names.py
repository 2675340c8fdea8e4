"""Finding the sample that a label file means by a path or an address."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from urllib.parse import unquote

from ml.errors import InputError
from ml.images import SUFFIXES

# Label Studio stores an upload as /data/upload/PROJECT/, eight hex digits and a tidied name.
UPLOADED = re.compile(r"(?:^|/)upload/\d+/[0-9a-f]{8}-([^/]+)$")
ADDRESS = re.compile(r"/data/local-files/?\?d=(.+)|^https?://[^/]+/(?!data/local-files)([^?#]+)")
ANY_EXTENSION = f"({'|'.join(map(re.escape, SUFFIXES))})"
EXTENSION = re.compile(f"{ANY_EXTENSION}$")

Index = dict[str, list[tuple[int, str]]]


class PictureNames:
    def __init__(self, paths: Iterable[tuple[int, str]]) -> None:
        self.paths = paths

    def find(self, written: str) -> int:
        """One path must be the end of the other, since the two may start from different folders."""
        if uploaded := UPLOADED.search(written):
            path = unquote(uploaded[1])
            found = self._as_uploaded.get(_tidied(path), [])
        else:
            address = ADDRESS.search(written)
            path = unquote(address[1] or address[2]) if address else written.replace("\\", "/")
            # Our own CSV puts a quote before what looks like a formula.
            found = self._by_path(re.sub(r"^(\./|'(?=[-=+@]))", "", path))
        if len(found) > 1:
            raise InputError(
                f"It could be {found[0][1]} or {found[1][1]}. Give its whole path, or a sha256 column."
            )
        if not found:
            raise InputError(f"The dataset has no such picture. {self._advice(path)}")
        return found[0][0]

    def _by_path(self, path: str) -> list[tuple[int, str]]:
        whole, endings = self._indexes
        own, *shorter = _endings(path)
        found = (
            whole.get(own) or endings.get(own) or next((whole[one] for one in shorter if one in whole), [])
        )
        return [one for one in found if one[1] == path] or found

    def _advice(self, path: str) -> str:
        if "\N{REPLACEMENT CHARACTER}" in path:
            return "Its name is garbled: save the file as CSV in UTF-8."
        namesakes = self._indexes[1].get(_endings(path)[-1])
        return f"It has {namesakes[0][1]}, in another folder." if namesakes else "Import the pictures first."

    @cached_property
    def _indexes(self) -> tuple[Index, Index]:
        whole: Index = defaultdict(list)
        endings: Index = defaultdict(list)
        for pk, path in self.paths:
            for start, ending in enumerate(_endings(path)):
                # People leave extensions out.
                for spelling in {ending, EXTENSION.sub("", ending)}:
                    (endings if start else whole)[spelling].append((pk, path))
        return whole, endings

    @cached_property
    def _as_uploaded(self) -> Index:
        index = defaultdict(list)
        for pk, path in self.paths:
            index[_tidied(path)].append((pk, path))
        return index


def _endings(path: str) -> list[str]:
    """The path, then with each folder less, without what Windows or macOS would change."""
    parts = unicodedata.normalize("NFC", path).lower().split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]


def _tidied(path: str) -> str:
    return re.sub(r"[^-\w.]", "", _endings(path)[-1].strip().replace(" ", "_"))
