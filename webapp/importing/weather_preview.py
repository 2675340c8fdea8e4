"""The page that shows how a log would be read, and imports it. It is imported late, as it loads pandas."""

from datetime import UTC
from pathlib import Path
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from ml.errors import InputError
from webapp.accounts.access import user_of
from webapp.core.names import clean_name
from webapp.importing import weather
from webapp.importing.forms import suggestions
from webapp.importing.mapping_form import MappingForm, PlaceForm, posted_settings, with_columns
from webapp.weather import charts
from webapp.weather.logs.finding import lay_out
from webapp.weather.logs.layout import Layout
from webapp.weather.logs.mapping import Mapping, for_the_form
from webapp.weather.logs.reader import Log
from webapp.weather.logs.records import records
from webapp.weather.stations import known_zone
from webapp.weather.variables import DUST, MEASURES, STORED, in_words
from webapp.weather.zones import zone_named

ROWS_SHOWN, LINES_SHOWN, CELLS_SHOWN = 5, 4, 60


def preview_page(request: HttpRequest, upload: Path, name: str) -> HttpResponse:
    place, content = PlaceForm(request.POST or request.GET), upload.read_bytes()
    given = place.cleaned_data if place.is_valid() else {}
    station, zone = clean_name(given["station"]) if given else "", given.get("timezone", "")
    context: dict[str, Any] = {"name": name, "place": place, **suggestions()}
    mapping, layout, units = Mapping(), None, {}
    try:
        if request.method == "POST":
            mapping = posted_settings(request.POST)
            guessed = lay_out(content, mapping)
            mapping = with_columns(mapping, request.POST, guessed)
            layout = lay_out(content, mapping) if mapping.columns else guessed
        else:
            layout, mapping = weather.survey(content, station, None)
        context["lines"] = _first_lines(layout)
        if given:
            log = weather.read(layout, mapping, station, zone)
            units = log.units
            weather.check_saved_zone(log, mapping, station, zone)
            if "import" in request.POST:
                report = weather.store(log, name, station, zone, mapping, user_of(request))
                upload.unlink(missing_ok=True)
                return render(request, "importing/weather_report.html", {"report": report, "name": name})
            context |= _shown(log, zone or known_zone(station))
    except InputError as error:
        context["question"] = for_the_form(str(error))
    return render(
        request, "importing/weather_preview.html", context | {"form": MappingForm(mapping, layout, units)}
    )


def _first_lines(layout: Layout) -> list[list[str]]:
    table = layout.table
    indices = range(layout.index + 1, min(layout.start + LINES_SHOWN, len(table.lines)))
    return [one[:CELLS_SHOWN] for one in (layout.headings, *map(table.cells, indices)) if any(one)]


def _shown(log: Log, station_zone: str) -> dict[str, Any]:
    zone, table = zone_named(log.zone or station_zone) or UTC, log.table
    some = table if len(table) <= 2 * ROWS_SHOWN else table.iloc[[*range(ROWS_SHOWN), *range(-ROWS_SHOWN, 0)]]
    names = [one for one in STORED if one in table and table[one].notna().any()]
    rows = records(some)
    for line, row in zip(some.index, rows, strict=True):
        values = row | {DUST: row[DUST] and " ".join(row[DUST])}
        row |= {
            "line": line,
            "cells": [next((text for _, text in in_words({one: values[one]})), "") for one in names],
        }
    first_station, block = next(log.blocks())
    return {
        "report": weather.WeatherReport(log),
        "titles": [MEASURES[one].title if one in MEASURES else "Dust" for one in names],
        "rows": rows,
        "zone": zone,
        "station_count": table["station"].nunique(),
        "charted": first_station,
        "history": charts.history(block, zone),
    }
