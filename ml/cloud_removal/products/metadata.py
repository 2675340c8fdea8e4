"""Scale, offset, date and position, from the small files that come with a product."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from affine import Affine
from rasterio.crs import CRS

from ml.cloud_removal.calibration import SENTINEL_OFFSET, SENTINEL_SCALE, Calibration
from ml.cloud_removal.products.names import band_named, date_in
from ml.errors import InputError

PRODUCT_FILE = re.compile(r"MTD_MSIL(?:1C|2A)\.xml|product[-_]metadata\.xml", re.IGNORECASE)
BASELINE_IN_NAME = re.compile(r"_MSIL(?:1C|2A)_\d{8}T\d{6}_N(\d\d)(\d\d)")
FIRST_BASELINE_WITH_OFFSET = 4
MAX_BYTES = 8 * 2**20


@dataclass(frozen=True)
class Metadata:
    calibration: Calibration | None = None
    day: date | None = None


def is_metadata(file_name: str) -> bool:
    return bool(PRODUCT_FILE.fullmatch(file_name)) or file_name.lower().endswith(".json")


def read_metadata(path: Path) -> Metadata:
    """From a SAFE product's MTD_MSIL*.xml or a STAC item. Other JSON says nothing."""
    with _content(path) as content:
        if path.suffix.lower() == ".xml":
            return _from_product(ElementTree.fromstring(content))
        # In any encoding, only a STAC document has this word.
        if b"stac_version" not in content.replace(b"\0", b""):
            return Metadata()
        item = json.loads(content)
        return _from_item(item) if "properties" in item else Metadata()


def from_name(name: str) -> Metadata:
    found = BASELINE_IN_NAME.search(name)
    return Metadata(_of_baseline(f"{found[1]}.{found[2]}") if found else None, date_in(name))


def read_position(path: Path) -> tuple[CRS, Affine] | None:
    """From GDAL's .aux.xml, which GDAL itself must not read: it can name other files."""
    with _content(path) as content:
        root = ElementTree.fromstring(content)
        system, numbers = root.findtext("SRS"), root.findtext("GeoTransform")
        if not system or not numbers:
            return None
        return CRS.from_wkt(system), Affine.from_gdal(*map(float, numbers.split(",")))


@contextmanager
def _content(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        content = file.read(MAX_BYTES)
    try:
        yield content
    except (
        ElementTree.ParseError,
        InputError,
        ValueError,
        TypeError,
        LookupError,
        AttributeError,
        ArithmeticError,
        RecursionError,
    ) as error:
        raise InputError(f"{path.name} is damaged or incomplete. Download it again, or remove it.") from error


def _from_product(root: ElementTree.Element) -> Metadata:
    def first(*tags: str) -> str:
        return next((text for tag in tags if (text := root.findtext(f".//{tag}"))), "")

    unit = first("BOA_QUANTIFICATION_VALUE", "L2A_BOA_QUANTIFICATION_VALUE", "QUANTIFICATION_VALUE")
    # ESA gives one offset for each band, and all are equal.
    offset = float(first("BOA_ADD_OFFSET", "RADIO_ADD_OFFSET") or 0)
    source = f"product metadata, baseline {float(first('PROCESSING_BASELINE')):05.2f}"
    return Metadata(Calibration(1 / float(unit), offset, source), date_in(first("PRODUCT_START_TIME")))


def _from_item(item: dict[str, Any]) -> Metadata:
    properties = item["properties"]
    day = date_in(properties.get("datetime") or properties.get("start_datetime") or "")
    # Earth Search removes the offset from its pixels, yet still lists it with each band.
    if properties.get("earthsearch:boa_offset_applied"):
        return Metadata(Calibration(SENTINEL_SCALE, 0, "STAC item: the offset is already removed"), day)
    for key, asset in item.get("assets", {}).items():
        listed = {
            name.removeprefix("raster:"): value
            for name, value in (asset.get("raster:bands") or [asset])[0].items()
        }
        if band_named(key) and "scale" in listed:
            offset = round(listed.get("offset", 0) / listed["scale"], 6)
            return Metadata(Calibration(listed["scale"], offset, "STAC item"), day)
    baseline = properties.get("s2:processing_baseline") or properties.get("processing:version")
    return Metadata(_of_baseline(baseline) if re.fullmatch(r"\d\d\.\d\d", str(baseline)) else None, day)


def _of_baseline(baseline: str) -> Calibration:
    offset = SENTINEL_OFFSET if float(baseline) >= FIRST_BASELINE_WITH_OFFSET else 0
    return Calibration(SENTINEL_SCALE, offset, f"processing baseline {baseline}")
