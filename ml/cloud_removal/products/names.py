"""What a file's name says: which scene it belongs to, which band or mask it is, and its date."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import PurePath

RASTER_SUFFIXES = (".tif", ".tiff", ".gtiff", ".geotiff", ".jp2")
# Sentinel-2's bands in order of wavelength, with their STAC common names.
COMMON_NAMES = {
    "B01": "coastal",
    "B02": "blue",
    "B03": "green",
    "B04": "red",
    "B05": "rededge1",
    "B06": "rededge2",
    "B07": "rededge3",
    "B08": "nir",
    "B8A": "nir08",
    "B09": "nir09",
    "B10": "cirrus",
    "B11": "swir16",
    "B12": "swir22",
}
SPELLINGS = {
    spelling: band
    for band, common in COMMON_NAMES.items()
    for spelling in (band.lower(), band.lower().replace("b0", "b"), common)
}
MASK, WHOLE = "mask", "all bands"
MASK_WORDS = ("mask", "cloudmask", "scl", "fmask", "clm")
# Layers of a product that are neither reflectance nor a cloud mask. SRE is THEIA's uncorrected twin of FRE.
OTHER_LAYERS = re.compile(
    r"^MSK_|(?:^|[_.])(?:AOT|WVP|TCI|PVI|CLD|SNW|SRE|ATB|EDG|SAT|MG2|IAB|[SV][AZ]A|QA\d*|cloud|snow|visual|preview"
    r"|thumbnail|colou?r|classification|ND[A-Z]I)(?:[_.]|$)",
    re.IGNORECASE,
)
NOT_A_BAND = re.compile(r"^MSK_|_(?:SRE|DFP|SAT|NOD|PIX)$")
LAST_WORD = re.compile(r"^(.*?)[-_. ]?([^-_. ]*)$", re.DOTALL)
BAND = re.compile(r"(?:^|[-_. ])(B(?:[01]?\d|8A))(?![^-_. ])", re.IGNORECASE)
# What may follow the band in a name: its resolution, or a remark.
TRAILER = re.compile(r"(?:[-_. ](?:([1236]0)m?|R([12])|\(Raw\)))?$")
LEVEL = re.compile(r"[-_.](?:FRE|BOA|TOA)(?:_\d\d)?$")
DAY = re.compile(r"(?<!\d)(20\d\d)[-_]?(\d\d)[-_]?(\d\d)")
DAY_OF_YEAR = re.compile(r"(?<!\d)(20\d\d)(\d\d\d)T")


@dataclass(frozen=True)
class Part:
    """`layer` is a band such as B04, MASK or WHOLE."""

    scene: str
    layer: str
    resolution: int = 0


def part_named(path: PurePath) -> Part | None:
    """The band or mask that a file's name gives, if any."""
    trailer = TRAILER.search(path.stem)
    assert trailer is not None, "It can be empty."
    before, last = LAST_WORD.findall(path.stem[: trailer.start()])[0]
    resolution, bands = int(trailer[1] or trailer[2] or 0), BAND.findall(path.stem)
    if last.lower() in MASK_WORDS and path.suffix.lower() in RASTER_SUFFIXES:
        return Part(without_level(before), MASK, resolution)
    # A name with several bands is a stack of them.
    if len(bands) > 1 or path.suffix.lower() not in RASTER_SUFFIXES:
        return None
    if not NOT_A_BAND.search(before) and (band := SPELLINGS.get(last.lower())):
        return Part(without_level(before), band, resolution)
    if bands and not NOT_A_BAND.search(before) and (band := band_named(bands[0])):
        return Part(BAND.sub("", path.stem).strip("-_. "), band)
    return None


def is_other_layer(path: PurePath) -> bool:
    return path.suffix.lower() not in RASTER_SUFFIXES or bool(OTHER_LAYERS.search(path.stem))


def without_level(name: str) -> str:
    return LEVEL.sub("", name)


def band_named(label: str | None) -> str | None:
    """The Sentinel-2 band that a description such as "B4", "Red" or "B8A, 865 nm" stands for."""
    words = re.findall("[a-z0-9]+", (label or "").lower())
    return None if "edge" in words else next((SPELLINGS[word] for word in words if word in SPELLINGS), None)


def date_in(text: str) -> date | None:
    if found := DAY_OF_YEAR.search(text):
        return date(int(found[1]), 1, 1) + timedelta(int(found[2]) - 1)
    for found in DAY.finditer(text):
        with suppress(ValueError):
            return date(*map(int, found.groups()))
    return None
