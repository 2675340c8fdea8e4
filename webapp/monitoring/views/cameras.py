"""The dashboards of one camera, of one sky station, and the frames behind their charts."""

from datetime import UTC, date, datetime, time, timedelta, tzinfo
from typing import Any
from urllib.parse import urlencode

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.utils import timezone

from ml.tasks import SKY
from webapp.accounts.access import requires, user_of
from webapp.accounts.models import Role
from webapp.core.charts import clock_text
from webapp.core.pages import id_in
from webapp.core.templatetags.skysift import probability
from webapp.monitoring import series
from webapp.monitoring.charts import cameras as charts
from webapp.monitoring.charts import skies
from webapp.monitoring.filters import FrameFilter
from webapp.monitoring.frames import with_pictures
from webapp.monitoring.judges import judges
from webapp.monitoring.models import Camera, Frame
from webapp.monitoring.spans import Span
from webapp.monitoring.states import state_of
from webapp.weather.models import Station
from webapp.weather.readings import weather_at
from webapp.weather.variables import in_words

EVENTS_LISTED, FRAMES_A_PAGE = 20, 48


@requires(Role.VIEWER)
def camera_detail(request: HttpRequest, pk: int) -> HttpResponse:
    state, user = state_of(get_object_or_404(Camera, pk=pk)), user_of(request)
    camera, span = state.camera, Span.asked_in(request)
    zone, observed = user.zone_at(camera.station.display_zone), series.series(camera, span.start, span.end)
    history = charts.history(camera, span, observed, zone, user.wind_unit)
    events = camera.events.filter(started_at__lte=span.end, shown_until__gte=span.start).defer("attention")
    if camera.watches_for_storms:
        stretches = events.exclude(verdict="false").values_list("started_at", "shown_until")
        shaded = [(clock_text(start, zone), clock_text(end, zone)) for start, end in stretches]
        history["layout"]["shapes"] = charts.shapes(camera.rule, shaded)
    pictures = series.pictures(camera, span.start, span.end, span.focus)
    if span.is_live and state.frame and not pictures:
        pictures = [state.frame]
    context = {
        "camera": camera,
        "state": state,
        "span": span,
        "judge": judges().get(camera.task),
        "history": history,
        "step": observed.step,
        "events": events[:EVENTS_LISTED],
        "film": {
            "frames": [_still(one, zone) for one in pictures],
            "focus": span.focus and span.focus.timestamp(),
            "isThinned": bool(observed.step) or len(pictures) < len(observed.times),
        },
        "weather": in_words(weather_at(camera.station, timezone.now()), user.wind_unit),
        "csv": _query("api:frame-csv", span.start, span.end, camera=camera.pk),
    }
    return render(request, "monitoring/camera.html", context)


@requires(Role.VIEWER)
def sky_station(request: HttpRequest, pk: int) -> HttpResponse:
    station, now = get_object_or_404(Station, pk=pk), timezone.now()
    cameras, zone = list(station.cameras.filter(task=SKY.key)), user_of(request).zone_at(station.display_zone)
    if not cameras:
        raise Http404
    today = now.astimezone(zone).date()
    day = min(_day_in(request) or today, today)
    start, end = _midnight(day, zone), _midnight(day + timedelta(1), zone)
    # A year that ends today, unless the chosen day lies before it.
    year_end = _midnight((today if (today - day).days < 365 else day) + timedelta(1), zone)
    year_start = _midnight(year_end.date() - timedelta(365), zone)
    census = skies.Census.of(cameras, year_start, year_end, zone)
    chosen = {"station": station.pk, "task": SKY.key}
    pictures = _query("frames", year_start, year_end, **chosen, zone=str(zone))
    span = Span("24h", end.astimezone(UTC), is_live=day == today)
    context = {
        "station": station,
        "zone": zone,
        "day": day,
        "before": day - timedelta(1),
        "after": day < today and day + timedelta(1),
        "days": [
            (one, charts.observations(one, span, series.series(one, start, end), zone), f"day-{one.pk}")
            for one in cameras
        ],
        "frames": int(census.counts.sum()),
        "judge": judges().get(SKY.key),
        "year": skies.year(census),
        "by_hour": skies.by_hour(census, pictures),
        "by_month": skies.by_month(census, pictures),
        "day_csv": _query("api:frame-csv", start, end, **chosen),
        "year_csv": _query("api:frame-csv", year_start, year_end, **chosen),
    }
    return render(request, "monitoring/sky.html", context)


@requires(Role.VIEWER)
def frame_list(request: HttpRequest) -> HttpResponse:
    filters = FrameFilter(request.GET, with_pictures())
    frames = filters.qs.filter(pk__lt=before) if (before := id_in(request, "before")) else filters.qs
    found = frames.order_by("-pk").prefetch_related("camera__station")[: FRAMES_A_PAGE + 1]
    found = list(found) if filters.is_valid() else []
    older = len(found) > FRAMES_A_PAGE and found[FRAMES_A_PAGE - 1].pk
    return render(request, "monitoring/frames.html", {"frames": found[:FRAMES_A_PAGE], "older": older})


def _still(frame: Frame, zone: tzinfo) -> dict[str, Any]:
    if frame.storm is not None:
        verdict = f"Sandstorm {probability(frame.storm)}"
    else:
        verdict = (
            frame.title if frame.confidence is None else f"{frame.title} {probability(frame.confidence)}"
        )
    caption = f"{frame.time.astimezone(zone):%Y-%m-%d %H:%M:%S %Z} · {verdict}"
    return {"id": frame.pk, "time": frame.time.timestamp(), "image": frame.picture_url, "caption": caption}


def _query(route: str, since: datetime, until: datetime, **others: Any) -> str:
    return f"{reverse(route)}?{urlencode({**others, 'since': since.isoformat(), 'until': until.isoformat()})}"


def _day_in(request: HttpRequest) -> date | None:
    try:
        return max(date.fromisoformat(request.GET.get("day", "")), date(2001, 1, 1))
    except ValueError:
        return None


def _midnight(day: date, zone: tzinfo) -> datetime:
    return datetime.combine(day, time(), zone)
