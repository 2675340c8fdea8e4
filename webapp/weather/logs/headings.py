"""What a heading means, in a log of no known format."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from webapp.weather.logs.mapping import DEW_POINT, NUMERIC, TIME_ROLES
from webapp.weather.units import squash, unit_named
from webapp.weather.variables import DUST
from webapp.weather.zones import fixed_zone

# As `squash` leaves them. A single letter counts only with a unit.
NAMES = {
    "time": "time datetime timestamp observationtime obstime readtime dateandtime validtime epoch unixtime "
    "zeit uhrzeit zeitstempel hora heure 时间 观测时间 资料时间 日期时间 时刻",
    "date": "date datum fecha 日期",
    "year": "year yr yyyy jahr 年 年份",
    "month": "month mon monat 月 月份",
    "day": "day tag 日",
    "day_of_year": "doy dayofyear julianday jday",
    "hour": "hour hr stunde 时 时次 小时",
    "am_pm": "ampm",
    "minute": "minute min 分 分钟",
    "station": "station stationname stationid stationsid 站号 区站号 站名 站点 台站号",
    "temperature_c": "temperature temp airtemperature airtemp airt tair ta t drybulb drybulbtemperature "
    "tem temperatur lufttemperatur temperatura 气温 温度 空气温度",
    DEW_POINT: "dewpoint dewpt dewp dewpointtemp dewpointtemperature td tdew taupunkt 露点 露点温度",
    "humidity_pct": "humidity relativehumidity relhumidity relhum hum rh luftfeuchte luftfeuchtigkeit "
    "rhu relativefeuchte humedad humedadrelativa humidite umiditaterelativa 相对湿度 湿度",
    "station_pressure_hpa": "pressure stationpressure airpressure atmosphericpressure atmospressure "
    "press pres prs "
    "qfe bp bvbp p absolutepressure abspressure surfacepressure luftdruck presiuneatmosferica 本站气压 气压",
    "sea_level_pressure_hpa": "sealevelpressure slp mslp qff pressuresl pressuremsl mslpressure bpsl bvbpsl "
    "prssea sealevelpress relativepressure relpressure 海平面气压",
    "altimeter_hpa": "altimeter altimetersetting qnh 修正海压",
    "wind_speed_ms": "windspeed wind wspd wspeed ws windspd windgeschwindigkeit vitezavant 风速 平均风速 "
    "10分钟平均风速 2分钟平均风速",
    "wind_direction_deg": "winddirection winddir wdir wd windrichtung directievant 风向 平均风向 "
    "10分钟平均风向 2分钟平均风向",
    "wind_gust_ms": "gust gusts windgust windgusts gustspeed windgustspeed peakwindspeed maxwindspeed "
    "highwindspeed windspeedmax wsmax 阵风 极大风速",
    "visibility_m": "visibility vis horizontalvisibility sichtweite vizibilitate 能见度 水平能见度",
    DUST: "presentweather wxcodes weathercodes dustobserved metar",
}
FILLER = re.compile(
    r"\(LGR S/N.*|_(?:S|D1)_WVT$|(?<![a-z])(?:avg|average|mean|smp|outdoor|outside|out)(?![a-z])", re.I
)
# Campbell's WS_ms_Max has its unit in the middle.
UNIT_BEFORE_MAX = re.compile(r"_([a-z]+)_(max)$", re.I)
HEIGHT = re.compile(r"(?:@|(?<![a-z])at)? ?(?<![\d.])(-?\d+(?:\.\d+)?) ?(c?m)(?![a-z/])", re.I)
# Where each is measured, and how far off it may be, in metres.
HEIGHTS = {"wind": (10, 2, 30), "": (2, 1, 10)}
STATED_ZONE = re.compile(r"(?:UTC|GMT) ?[+−-] ?\d[\d:]*|UTC|GMT|世界时间?|北京时间?|(?<=[ _(\[])Z\b", re.I)
LOCAL = re.compile(r"local|lst|lt|[a-z]{1,3}[sd]t|[cwe]et|[a-z]+(?:standard|daylight)time|z")
ABBREVIATION = re.compile(r"(?:[A-Z]{1,3}[SD]T|[CWE]ET)(?<!LST)\b")
DATE_LAYOUT = re.compile(r"(d+|m+|y+)\W?(d+|m+)\W?(d+|m+|y+)(?:[\W_t]*h[hms:]+)?|h+:?m+(?::?s+)?", re.I)
# NREL heads its time column with the station's standard time. CST is also China's, and so states nothing.
ZONE_HEADINGS = {"est": "UTC-5", "cst": "", "mst": "UTC-7", "pst": "UTC-8", "hst": "UTC-10"}


class Meaning(NamedTuple):
    role: str
    unit: str = ""
    zone: str = ""
    date_order: str = ""
    # Of two columns for one role, the lower rank is read.
    rank: float = 0


@lru_cache(maxsize=4096)
def meaning_of(heading: str) -> Meaning | None:
    heading = unicodedata.normalize("NFKC", heading[:200].replace("º", "°").replace(", ø", ", °"))
    return _time(heading) or _measure(heading)


def zone_in(text: str) -> str:
    if not (found := STATED_ZONE.search(text)):
        return ""
    stated = found[0].replace(" ", "")
    if "北京" in stated:
        return "UTC+8"
    if fixed_zone(stated):
        return stated
    return "" if stated[-1].isdigit() else "UTC"


def _time(heading: str) -> Meaning | None:
    if squash(heading) in ZONE_HEADINGS:
        return Meaning("time", zone=ZONE_HEADINGS[squash(heading)], rank=1)
    zone, layout = zone_in(heading), DATE_LAYOUT.search(heading)
    order = "".join(part[0] for part in layout.groups() if part).lower() if layout else ""
    bare = squash(DATE_LAYOUT.sub("", STATED_ZONE.sub("", heading))).removeprefix("local")
    if not bare and zone:
        return Meaning("time", zone=zone, rank=1)
    for role in TIME_ROLES:
        for name in NAMES[role].split():
            rest = bare.removeprefix(name)
            if name in (bare, squash(heading)) or (bare != rest and LOCAL.fullmatch(rest) and len(name) > 3):
                zone = zone or ("UTC" if rest == "z" else "")
                return Meaning(
                    role, zone=zone, date_order=order if len(set(order)) == 3 else "", rank=-bool(zone)
                )
    return None


def _measure(heading: str) -> Meaning | None:
    heading = UNIT_BEFORE_MAX.sub(r"_\2_\1", heading)
    height = HEIGHT.search(FILLER.sub("", heading))
    bare = squash(HEIGHT.sub("", FILLER.sub("", heading)))
    for role, names in NAMES.items():
        for name in names.split() if role in (*NUMERIC, "station", DUST) else ():
            rest = bare.removeprefix(name)
            unit = unit_named(rest, NUMERIC[role].units) if rest and role in NUMERIC else ""
            if bare != rest and (unit or (not rest and len(name) > 1)):
                rank = _rank(role, float(height[1]) / (100 if len(height[2]) == 2 else 1)) if height else 0
                return None if rank is None else Meaning(role, unit or "%" * ("%" in heading), rank=rank)
    return None


def _rank(role: str, height: float) -> float | None:
    """None for the soil, or the top of a mast."""
    usual, lowest, highest = HEIGHTS["wind" if role.startswith("wind") else ""]
    return 1 + abs(height - usual) if lowest <= height <= highest else None
