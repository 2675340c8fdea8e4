"""The units that logs use, by their names in a mapping. The first of each kind is skysift's own."""

import re
import unicodedata
from typing import NamedTuple


class Unit(NamedTuple):
    """value × factor + offset is in skysift's unit."""

    factor: float
    spellings: str  # As `squash` leaves them.
    offset: float = 0.0


# Loggers write these as whole numbers.
TENTHS = "0.1 "
TEMPERATURE = {
    "°C": Unit(1, "c degc celsius degreesc degreec degreescelsius degreecelsius gradc oc 摄氏度"),
    "°F": Unit(5 / 9, "f degf fahrenheit degreesf degreef degreesfahrenheit", -160 / 9),
    "K": Unit(1, "k kelvin degk", -273.15),
    "0.1 °C": Unit(0.1, "01c 01degc"),
}
HUMIDITY = {"%": Unit(1, "pct percent rh"), "fraction": Unit(100, "fraction frac 1")}
PRESSURE = {
    "hPa": Unit(1, "hpa mb mbar millibar millibars hectopascal hectopascals 百帕"),
    "inHg": Unit(33.8638866667, "inhg in inches"),
    "mmHg": Unit(1.33322387, "mmhg torr"),
    "kPa": Unit(10, "kpa"),
    "Pa": Unit(0.01, "pa pascal pascals"),
    "0.1 hPa": Unit(0.1, "01hpa dapa"),
}
SPEED = {
    "m/s": Unit(1, "ms ms1 mps msec metersecond meterssecond metressecond meterspersecond 米秒"),
    "km/h": Unit(1 / 3.6, "kmh kmh1 kph kmhr kmph kilometershour"),
    "kt": Unit(1852 / 3600, "kt kts kn knot knots"),
    "mph": Unit(0.44704, "mph mih mileshour"),
    "0.1 m/s": Unit(0.1, "01ms"),
}
ANGLE = {"°": Unit(1, "deg degree degrees grad degfromn degn degtrue 度")}
LENGTH = {
    "m": Unit(1, "m meter meters metre metres 米"),
    "km": Unit(1000, "km 公里 千米"),
    "mi": Unit(1609.344, "mi mile miles sm"),
    "ft": Unit(0.3048, "ft feet"),
}


def squash(text: str) -> str:
    """'Temp (℃)', 'temp_c' and 'TEMP [°C]' all become 'tempc'. Accents go too."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", text.replace("º", "")).lower())


def unit_named(text: str, among: dict[str, Unit]) -> str:
    """Its name in `among`, or nothing."""
    if text in among:
        return text
    return next((name for name, unit in among.items() if squash(text) in unit.spellings.split()), "")
