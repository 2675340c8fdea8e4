"""Which of a scene's bands are red, green, blue and near infrared, and what is made of them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ml.cloud_removal.bands import Bands
from ml.cloud_removal.products.names import band_named
from ml.errors import InputError

# Red, green, blue and near infrared by position. Twelve or thirteen bands are a whole Sentinel-2 product.
BY_COUNT = {
    1: (0, 0, 0, None),
    2: (0, 0, 0, None),
    3: (0, 1, 2, None),
    4: (2, 1, 0, 3),
    12: (3, 2, 1, 7),
    13: (3, 2, 1, 7),
}
USUAL = (2, 1, 0, None)


@dataclass(frozen=True)
class Colours:
    """Positions among the spectral bands. `infrared` is None unless NDVI can be made."""

    red: int
    green: int
    blue: int
    infrared: int | None

    @classmethod
    def of(cls, bands: Bands) -> Colours:
        """By description, else by colour tag, else by position."""
        labels, tags = bands.labels["descriptions"], bands.labels.get("colorinterp")
        if tags and not any(map(band_named, labels)):
            labels = tuple(tag.name for tag in tags)
        return cls.named([labels[band] for band in bands.spectral])

    @classmethod
    def named(cls, labels: Sequence[str | None]) -> Colours:
        names = list(map(band_named, labels))
        red, green, blue, infrared = BY_COUNT.get(len(names), USUAL)
        if not any(names):
            return cls(red, green, blue, infrared)
        found = [names.index(name) for name in ("B08", "B8A") if name in names and "B04" in names]
        red = names.index("B04") if "B04" in names else red
        green, blue = (names.index(name) if name in names else red for name in ("B03", "B02"))
        return cls(red, green, blue, found[0] if found else None)

    @property
    def true(self) -> list[int]:
        return [self.red, self.green, self.blue]

    @property
    def false(self) -> list[int]:
        if self.infrared is None:
            raise InputError(
                "False colour and NDVI need a red and a near infrared band: B04, and B08 or B8A."
            )
        return [self.infrared, self.red, self.green]


def ndvi(red: np.ndarray, infrared: np.ndarray) -> np.ndarray:
    """From reflectance. NaN where both are black."""
    red, infrared = np.maximum(red, 0), np.maximum(infrared, 0)
    with np.errstate(invalid="ignore"):
        return (infrared - red) / (infrared + red)


def ndvi_deviation(
    red: np.ndarray, infrared: np.ndarray, red_error: np.ndarray, infrared_error: np.ndarray
) -> np.ndarray:
    """To first order, taking the two bands' errors to be independent."""
    red, infrared = np.maximum(red, 1e-4), np.maximum(infrared, 1e-4)
    return 2 * np.hypot(infrared * red_error, red * infrared_error) / (infrared + red) ** 2
