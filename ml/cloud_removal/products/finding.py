"""Sorting the files of a folder into scenes."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePath

from ml.cloud_removal.products.metadata import is_metadata
from ml.cloud_removal.products.names import (
    COMMON_NAMES,
    MASK,
    RASTER_SUFFIXES,
    WHOLE,
    Part,
    band_named,
    date_in,
    is_other_layer,
    part_named,
    without_level,
)
from ml.errors import InputError

MAX_FILES = 50_000
# They measure the air, at 60 m.
ATMOSPHERIC_BANDS = ("B01", "B09", "B10")
# Folders that divide one scene's files.
INNER_FOLDER = re.compile(r"R\d\dm|MASKS|IMG_DATA")
INNER_MASK = re.compile(r"(?:^|[-_. ])(?:SCL|Fmask)(?=[-_. ])")
CLOUD_WORD = re.compile(r"(?:^|[-_. ])clouds?$", re.IGNORECASE)
COMPANIONS = (
    ".json",
    ".xml",
    ".ovr",
    ".msk",
    ".tfw",
    ".prj",
    ".safe",
    ".zip",
    ".txt",
    ".md",
    ".html",
    ".db",
    ".ini",
)


@dataclass
class Product:
    """One scene's files, relative to where they were found. A layer may come in several resolutions."""

    name: str
    folder: PurePath
    layers: dict[str, list[tuple[int, PurePath]]] = field(default_factory=dict)
    metadata: list[PurePath] = field(default_factory=list)

    @property
    def files(self) -> list[PurePath]:
        return [path for copies in self.layers.values() for _, path in copies]

    @property
    def is_lone_mask(self) -> bool:
        return set(self.layers) == {MASK}

    def finest(self, layer: str) -> PurePath | None:
        copies = sorted(self.layers.get(layer, []))
        if len(copies) > 1 and copies[0][0] == copies[1][0]:
            raise InputError(
                f"{copies[0][1].name} and {copies[1][1].name} are the same layer of {self.name}. Keep one."
            )
        return copies[0][1] if copies else None

    def images(self, wanted: Sequence[str] = ()) -> dict[str, PurePath]:
        """The file of each band, or under WHOLE the one file that holds them all."""
        present = [band for band in COMMON_NAMES if band in self.layers]
        if WHOLE in self.layers and present:
            raise InputError(
                f"{self.name} is there both as one file and as separate bands. Keep one of the two."
            )
        if absent := [name for name in wanted if present and band_named(name) not in present]:
            raise InputError(f"{self.name} has no band {absent[0]}. It has {', '.join(present)}.")
        chosen = [band for band in present if band in map(band_named, wanted)]
        chosen = chosen or [band for band in present if band not in ATMOSPHERIC_BANDS] or present
        return {layer: path for layer in chosen or [WHOLE] if (path := self.finest(layer))}


def files_under(folder: Path) -> Iterator[PurePath]:
    count, visited = 0, set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        visited.add(Path(parent).resolve())
        folders[:] = [name for name in folders if Path(parent, name).resolve() not in visited]
        count += len(names)
        if count > MAX_FILES:
            raise InputError(f"{folder.name} holds over {MAX_FILES:,} files. Give a folder with fewer.")
        yield from (Path(parent, name).relative_to(folder) for name in names)


def is_hidden(path: PurePath) -> bool:
    return any(part.startswith(".") or part == "__MACOSX" for part in path.parts)


def find_products(files: Iterable[PurePath], root_name: str) -> list[Product]:
    """`root_name` names a scene whose files lie at the top and say nothing but their band."""
    visible = sorted(path for path in files if not is_hidden(path))
    products: dict[tuple[PurePath, str], Product] = {}
    for path, part in _parts([path for path in visible if path.suffix.lower() not in COMPANIONS]):
        folder, name = _key(path, part)
        product = products.setdefault(
            (folder, name), Product(_title(name, (root_name, *folder.parts)), folder)
        )
        product.layers.setdefault(part.layer, []).append((part.resolution, path))
    for path in filter(lambda path: is_metadata(path.name), visible):
        beside = [one for one in products.values() if one.folder == path.parent and not one.is_lone_mask]
        for product in beside:
            if len(beside) == 1 or path.stem.startswith(product.name):
                product.metadata.append(path)
    return list(products.values())


def _parts(paths: Sequence[PurePath]) -> Iterator[tuple[PurePath, Part]]:
    """A name is ambiguous by itself: plot_B2.tif is a band only if other layers of `plot` lie beside it."""
    named = {path: part for path in paths if (part := part_named(path))}
    sizes = Counter(_key(path, part) for path, part in named.items())
    banded = {
        key for path, part in named.items() if part.layer != MASK and sizes[key := _key(path, part)] > 1
    }
    folders = {folder for folder, _ in banded}
    wholes = {path: Part(without_level(path.stem), WHOLE) for path in paths}
    extras = {path for path in paths if is_other_layer(path) and _key(path, wholes[path])[0] in folders}
    scenes = banded | {_key(path, part) for path, part in wholes.items() if path not in extras}
    for path in paths:
        part, as_mask = named.get(path), Part(INNER_MASK.sub("", path.stem).strip("-_. "), MASK)
        if part and part.layer == MASK and _key(path, part) not in scenes:
            yield path, replace(part, scene=CLOUD_WORD.sub("", part.scene))
        elif part and (part.layer == MASK or _key(path, part) in banded):
            yield path, part
        elif INNER_MASK.search(path.stem) and _key(path, as_mask) in banded:
            yield path, as_mask
        elif path not in extras and (path.suffix.lower() in RASTER_SUFFIXES or len(path.parts) == 1):
            yield path, wholes[path]


def _title(name: str, folders: Sequence[str]) -> str:
    """Files with the same name on every date are told apart by the folder that has the date."""
    title = name or folders[-1].removesuffix(".SAFE")
    dated = None if date_in(title) else next((one for one in reversed(folders) if date_in(one)), None)
    return f"{dated.removesuffix('.SAFE')} {title}" if dated else title


def _key(path: PurePath, part: Part) -> tuple[PurePath, str]:
    """The scene's folder, and its name there. A SAFE product is one scene."""
    if "GRANULE" in path.parts:
        return PurePath(*path.parts[: path.parts.index("GRANULE")]), ""
    folder = path.parent
    while INNER_FOLDER.fullmatch(folder.name):
        folder = folder.parent
    return folder, part.scene
