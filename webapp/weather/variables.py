"""What a reading holds, and what station logs call it."""

from typing import NamedTuple


class Unit(NamedTuple):
    """value × factor + offset is in the variable's own unit."""

    factor: float
    offset: float = 0.0


class Variable(NamedTuple):
    title: str
    unit: str
    plausible: tuple[float, float]
    # Names and units are in lower case with only letters and digits, as `columns.squash` leaves them.
    names: tuple[str, ...]
    units: dict[str, Unit]


def _spelt(unit: Unit, spellings: str) -> dict[str, Unit]:
    return dict.fromkeys(spellings.split(), unit)


TEMPERATURE_UNITS = {
    **_spelt(Unit(1), "c degc celsius degreesc"),
    **_spelt(Unit(5 / 9, -160 / 9), "f degf fahrenheit degreesf"),
    **_spelt(Unit(1, -273.15), "k kelvin"),
}
PRESSURE_UNITS = {
    **_spelt(Unit(1), "hpa mb mbar millibar"),
    **_spelt(Unit(33.8638866667), "inhg in"),
    "mmhg": Unit(1.33322387),
    "kpa": Unit(10),
    "pa": Unit(0.01),
}
SPEED_UNITS = {
    **_spelt(Unit(1), "ms ms1 mps"),
    **_spelt(Unit(1 / 3.6), "kmh kmh1 kph kmhr"),
    **_spelt(Unit(1852 / 3600), "kt kts kn knot knots"),
    "mph": Unit(0.44704),
}
VARIABLES = {
    "temperature_c": Variable(
        "Temperature",
        "°C",
        (-90, 60),
        ("temperature", "temp", "airtemperature", "airtemp"),
        TEMPERATURE_UNITS,
    ),
    "humidity_pct": Variable(
        "Humidity",
        "%",
        (0, 105),  # Sensors read a little over 100 in fog.
        ("humidity", "relativehumidity", "relhumidity", "hum", "rh"),
        _spelt(Unit(1), "pct percent rh"),
    ),
    "station_pressure_hpa": Variable(
        "Station pressure",
        "hPa",
        (450, 1100),
        ("pressure", "stationpressure", "airpressure", "atmosphericpressure", "press", "pres", "qfe"),
        PRESSURE_UNITS,
    ),
    "sea_level_pressure_hpa": Variable(
        "Sea-level pressure", "hPa", (860, 1090), ("sealevelpressure", "slp", "mslp", "qff"), PRESSURE_UNITS
    ),
    "altimeter_hpa": Variable("Altimeter setting", "hPa", (860, 1090), ("altimeter", "qnh"), PRESSURE_UNITS),
    "wind_speed_ms": Variable("Wind", "m/s", (0, 115), ("windspeed", "wind", "wspd"), SPEED_UNITS),
}


WIND_FACTORS = {"m/s": 1, "km/h": 3.6, "kt": 3600 / 1852, "mph": 1 / 0.44704}


def as_shown(name: str, wind_unit: str) -> tuple[float, str]:
    """What to multiply a variable by for someone who reads wind in `wind_unit`, and the unit that gives."""
    unit = VARIABLES[name].unit
    return (WIND_FACTORS[wind_unit], wind_unit) if unit == "m/s" else (1, unit)


def in_words(values: dict[str, float | None], wind_unit: str = "m/s") -> list[tuple[str, str]]:
    """Title and text of each value that is present."""
    return [
        (variable.title, f"{value * factor:.1f} {unit}")
        for name, variable in VARIABLES.items()
        if (value := values.get(name)) is not None
        for factor, unit in [as_shown(name, wind_unit)]
    ]
