from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from ml.errors import InputError
from webapp.accounts.access import requires, user_of
from webapp.accounts.models import Role
from webapp.core.pages import back, errors_as_messages, page_of
from webapp.monitoring import frames, notices, verdicts
from webapp.monitoring.forms import SilenceForm
from webapp.monitoring.judges import Judge
from webapp.monitoring.models import Delivery, Event, Silence
from webapp.monitoring.states import state_of
from webapp.samples.models import Dataset
from webapp.training.charts import maps_over
from webapp.weather.readings import weather_at, worst_between
from webapp.weather.variables import in_words

EVIDENCE_SHOWN = 24


@requires(Role.VIEWER)
def event_list(request: HttpRequest) -> HttpResponse:
    events = Event.objects.select_related("camera__station", "peak_frame").defer("attention")
    return render(request, "monitoring/events.html", {"page": page_of(request, events, size=24)})


@requires(Role.VIEWER)
def event_detail(request: HttpRequest, pk: int) -> HttpResponse:
    event = get_object_or_404(Event.objects.select_related("camera__station", "peak_frame"), pk=pk)
    evidence = list(event.evidence.order_by("time"))
    weather = event.weather or weather_at(event.camera.station, event.peak_frame.time)
    reported = worst_between(event.camera.station, event.started_at, event.shown_until)
    context = {
        "event": event,
        "state": state_of(event.camera),
        "judge": Judge.numbered(event.model_id),
        "attention": _attention(event),
        "weather": in_words(weather, user_of(request).wind_unit),
        "reported": in_words(reported, user_of(request).wind_unit),
        "evidence": evidence[:: len(evidence) // EVIDENCE_SHOWN + 1],
        "log": event.log.select_related("author"),
        "deliveries": Delivery.objects.filter(notice__event=event).select_related("notice", "channel"),
        "dataset": Dataset.objects.filter(samples__in=[one.sample_id for one in evidence]).first(),
    }
    return render(request, "monitoring/event.html", context)


@requires(Role.METEOROLOGIST)
@require_POST
def act(request: HttpRequest, pk: int) -> HttpResponse:
    event, given = get_object_or_404(Event, pk=pk), request.POST
    with errors_as_messages(request):
        verdicts.act(event, given.get("action", ""), user_of(request), given.get("text", ""))
    return back(request)


@requires(Role.METEOROLOGIST)
def silence_list(request: HttpRequest) -> HttpResponse:
    form = SilenceForm(request.POST or None, initial={"camera": request.GET.get("camera")})
    if form.is_valid():
        messages.success(request, f"{notices.silence(**form.cleaned_data, user=user_of(request))} has begun.")
        return redirect("silences")
    silences = Silence.objects.in_force().select_related("camera", "created_by")
    return render(request, "monitoring/silences.html", {"form": form, "silences": silences})


@requires(Role.METEOROLOGIST)
@require_POST
def lift_silence(request: HttpRequest, pk: int) -> HttpResponse:
    notices.lift(get_object_or_404(Silence, pk=pk))
    return redirect("silences")


def _attention(event: Event) -> dict | None:
    if not event.attention:
        return None
    try:
        size = frames.as_judged(event.peak_frame, event.attention["mask"]).size
    except InputError:
        return None
    address = f"{reverse('api:event-judged', args=[event.pk])}?v={event.peak_frame.digest}"
    return maps_over(address, size, *(event.attention[name] for name in ("maps", "unit", "seen")))
