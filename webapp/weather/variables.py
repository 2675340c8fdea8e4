"""What a reading holds."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from webapp.weather import units


class Variable(NamedTuple):
    title: str
    unit: str
    plausible: tuple[float, float]
    units: dict[str, units.Unit]
    digits: int = 1


# Those that pictures are filtered by and exported with.
VARIABLES = {
    "temperature_c": Variable("Temperature", "°C", (-90, 60), units.TEMPERATURE),
    # Sensors read a little over 100 in fog.
    "humidity_pct": Variable("Humidity", "%", (0, 105), units.HUMIDITY),
    "station_pressure_hpa": Variable("Station pressure", "hPa", (450, 1100), units.PRESSURE),
    "sea_level_pressure_hpa": Variable("Sea-level pressure", "hPa", (860, 1090), units.PRESSURE),
    "altimeter_hpa": Variable("Altimeter setting", "hPa", (860, 1090), units.PRESSURE),
    "wind_speed_ms": Variable("Wind", "m/s", (0, 115), units.SPEED),
}
PRESSURES = tuple(name for name, one in VARIABLES.items() if one.units is units.PRESSURE)
MEASURES = {
    **VARIABLES,
    "wind_direction_deg": Variable("Wind from", "°", (0, 361), units.ANGLE, digits=0),
    "wind_gust_ms": Variable("Gust", "m/s", (0, 115), units.SPEED),
    "visibility_m": Variable("Visibility", "m", (0, 400_000), units.LENGTH, digits=0),
}
# METAR's codes, parted by spaces. Empty means that an observer reported no dust.
DUST = "dust_observed"
STORED = (*MEASURES, DUST)


def as_shown(name: str, wind_unit: str) -> tuple[float, str]:
    """What to multiply a variable by for someone who reads wind in `wind_unit`, and the unit that gives."""
    unit = MEASURES[name].unit
    return (1 / units.SPEED[wind_unit].factor, wind_unit) if unit == "m/s" else (1, unit)


def in_words(values: Mapping[str, Any], wind_unit: str = "m/s") -> list[tuple[str, str]]:
    """Title and text of each value that is present."""
    measured = [
        (variable.title, f"{value * factor:.{variable.digits}f}{'' if unit == '°' else ' '}{unit}")
        for name, variable in MEASURES.items()
        if (value := values.get(name)) is not None
        for factor, unit in [as_shown(name, wind_unit)]
    ]
    return measured + ([] if values.get(DUST) is None else [("Dust reported", values[DUST] or "None")])
