"""METAR reports as a table, and the dust in any text of present weather."""

import re
from collections.abc import Sequence
from fractions import Fraction

from webapp.weather.units import LENGTH, PRESSURE, SPEED

HEADINGS = (
    *("time (UTC)", "station", "temperature (°C)", "dew point (°C)", "altimeter (hPa)", "wind speed (m/s)"),
    *("wind direction (deg)", "gust (m/s)", "visibility (m)", "present weather"),
)
REPORT = re.compile(r"(?:(?:METAR|SPECI|COR|TAF|AMD) +)*\b([A-Z][A-Z0-9]{3}) +(\d\d)(\d\d)(\d\d)Z\b")
# What an archive writes before a report, or on the line above it.
STAMP = re.compile(r"(?:[A-Z0-9]{4},)?((?:19|20)\d\d)\W?(\d\d)\W?(\d\d)[\d\sT:Z,;>-]*")
# A forecast, or remarks, follow these.
END_OF_OBSERVATION = re.compile(r"\b(?:TEMPO|BECMG|NOSIG|RMK|INTER|PROB\d\d|FM\d{4,6})\b")
WIND = re.compile(r" (\d{3}|VRB|///)P?(\d{2,3})(?:GP?(\d{2,3}))?(KT|MPS|KMH)(?= )")
WIND_UNITS = {"KT": "kt", "MPS": "m/s", "KMH": "km/h"}
DUST_CODE = re.compile(r"(?<![A-Z0-9/])[+-]?(?:VC)?(?:BL|DR|TS|SH|RA|HZ|FU)*(?:DU|SA|DS|SS|PO)+(?![A-Z0-9/])")
# WMO code table 4677, by which observers report in SYNOP.
DUST_NUMBERS = {6: "DU", 7: "BLDU", 8: "PO", 9: "VCDS", 98: "TSDS"}
DUST_NUMBERS |= dict.fromkeys((30, 31, 32), "DS") | dict.fromkeys((33, 34, 35), "+DS")
UNDATED = "A METAR gives no month or year. Put its date before it, as in 202405011320 METAR …"


def dust_in(text: str) -> str:
    observed = END_OF_OBSERVATION.split(text.upper())[0]
    if report := REPORT.search(observed):
        observed = observed[report.end() :]
    return " ".join(dict.fromkeys(DUST_CODE.findall(observed)))


def are_reports(lines: Sequence[str]) -> bool:
    """Not a table that merely has a column of them."""
    starts = [
        line[: found.start()].strip() for line in map(str.upper, lines) if (found := REPORT.search(line))
    ]
    return bool(starts) and all(not start or STAMP.fullmatch(start.strip('"')) for start in starts)


def rows_of(lines: Sequence[str]) -> tuple[list[Sequence[str]], dict[int, str]]:
    """The headings and then a row for each line, and by line why a report was left out."""
    texts = [" ".join(line.upper().split()) for line in lines]
    for index in range(len(lines) - 1, 0, -1):
        # A long report goes on in indented lines.
        if (
            lines[index].startswith((" ", "\t"))
            and not REPORT.search(texts[index])
            and not STAMP.match(texts[index])
        ):
            texts[index - 1], texts[index] = f"{texts[index - 1]} {texts[index]}", ""
    rows: list[Sequence[str]] = [HEADINGS, *[()] * len(texts)]
    refused = {}
    for number, text in enumerate(texts, 1):
        if not (report := REPORT.search(text)):
            if text and not text.startswith("#") and not STAMP.fullmatch(text):
                refused[number] = "It is not a METAR."
        elif re.search(r"\bTAF\b|Z \d{4}/\d{4}\b", text):
            refused[number] = "It is a forecast."
        elif not (stamp := STAMP.fullmatch(text[: report.start()].strip(' "') or texts[max(number - 2, 0)])):
            refused[number] = UNDATED
        else:
            body = END_OF_OBSERVATION.split(text[report.end() :])[0].replace("=", " ").replace('"', " ")
            rows[number] = (_time(stamp, report), report[1], *_measures(f"{body} "), dust_in(body) or "NSW")
    return rows, refused


def _time(stamp: re.Match[str], report: re.Match[str]) -> str:
    """The stamp may be the time of receipt, just across the turn of a month."""
    months = int(stamp[1]) * 12 + int(stamp[2]) - 1 + round((int(stamp[3]) - int(report[2])) / 30)
    return f"{months // 12}-{months % 12 + 1:02}-{report[2]} {report[3]}:{report[4]}"


def _measures(body: str) -> list[str]:
    temperatures = re.search(r" (M?\d\d)/(M?\d\d|//)?(?= )", body)
    degrees = (
        [one.replace("M", "-").strip("/") for one in temperatures.groups("")] if temperatures else ["", ""]
    )
    winds = ["", "", ""]
    if wind := WIND.search(body):
        speed, gust = (
            one and str(int(one) * SPEED[WIND_UNITS[wind[4]]].factor) for one in wind.groups("")[1:3]
        )
        winds = [speed, wind[1] if wind[1].isdigit() and int(wind[2]) else "", gust]
    return [*degrees, _altimeter(body), *winds, _visibility(body)]


def _altimeter(body: str) -> str:
    if found := re.search(r" Q(\d{4}) ", body):
        return found[1]
    return (
        str(int(found[1]) / 100 * PRESSURE["inHg"].factor)
        if (found := re.search(r" A(\d{4}) ", body))
        else ""
    )


def _visibility(body: str) -> str:
    if found := re.search(r" (?:(\d) )?[MP]?(\d+(?:/[1-9]\d?)?)SM ", body):
        return str(float(int(found[1] or 0) + Fraction(found[2])) * LENGTH["mi"].factor)
    if found := re.search(r" (\d{4})(?:NDV)? ", body):
        return found[1]
    return "9999" if " CAVOK " in body else ""
