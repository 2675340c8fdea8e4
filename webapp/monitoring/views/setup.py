"""Admins' pages for cameras and channels."""

from typing import Any

from django.contrib import messages
from django.db.models import Max
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRedirect

from webapp.accounts.access import requires, user_of
from webapp.accounts.models import Role
from webapp.core.charts import clock_text
from webapp.core.pages import errors_as_messages, errors_into
from webapp.monitoring import cameras, delivery, series
from webapp.monitoring.charts import cameras as charts
from webapp.monitoring.forms import CameraForm, ChannelForm, TuningForm
from webapp.monitoring.models import Camera, Channel, Delivery, Source
from webapp.monitoring.replays import Replay
from webapp.monitoring.sources.grabbing import try_out
from webapp.monitoring.spans import Span
from webapp.monitoring.states import states
from webapp.monitoring.storms import moment
from webapp.samples.pictures import as_address
from webapp.weather.models import Station
from webapp.weather.zones import zone_names

DELIVERIES_LISTED, MAX_SHADED = 30, 300


@requires(Role.ADMIN)
def camera_list(request: HttpRequest) -> HttpResponse:
    return render(request, "monitoring/setup/cameras.html", {"states": states(Camera.objects.all())})


@requires(Role.ADMIN)
def edit_camera(request: HttpRequest, pk: int | None = None) -> HttpResponse:
    def stored() -> Camera:
        """A fresh one each time, as forms and trials write into theirs."""
        return get_object_or_404(Camera, pk=pk) if pk else Camera()

    form = CameraForm(request.POST or None, instance=stored())
    context: dict[str, Any] = {"form": form, "camera": stored()}
    if "test" in request.POST:
        # A camera can be tried before it has a name or a station.
        form.fields["name"].required = form.fields["station"].required = False
    if form.is_valid():
        with errors_into(form):
            if "test" in request.POST:
                context["trial"] = as_address(try_out(cameras.configure(stored(), form.cleaned_data)))
            else:
                return _saved(request, cameras.save(stored(), form.cleaned_data))
    context |= {"stations": Station.objects.all(), "zones": zone_names()}
    return render(request, "monitoring/setup/camera.html", context)


def _saved(request: HttpRequest, camera: Camera) -> HttpResponse:
    needs_token = camera.source == Source.PUSH and not camera.token_digest
    messages.success(request, f"{camera} is saved." + " Make its token next." * needs_token)
    address = reverse("camera-token", args=[camera.pk]) if needs_token else camera.get_absolute_url()
    return HttpResponseClientRedirect(address) if "HX-Request" in request.headers else redirect(address)


@requires(Role.ADMIN)
def camera_token(request: HttpRequest, pk: int) -> HttpResponse:
    camera = get_object_or_404(Camera, pk=pk)
    context = {
        "camera": camera,
        "secret": request.method == "POST" and cameras.issue_token(camera),
        "address": request.build_absolute_uri(reverse("api:camera-detail", args=[pk])),
    }
    return render(request, "monitoring/setup/token.html", context)


@requires(Role.ADMIN)
@require_POST
def delete_camera(request: HttpRequest, pk: int) -> HttpResponse:
    with errors_as_messages(request):
        cameras.delete(get_object_or_404(Camera, pk=pk))
    return redirect("cameras")


@requires(Role.ADMIN)
def tune_camera(request: HttpRequest, pk: int) -> HttpResponse:
    camera, span = get_object_or_404(Camera, pk=pk), Span.asked_in(request, usual="30d")
    form = TuningForm(request.POST or None, instance=Camera.objects.get(pk=pk))
    if form.is_valid():
        with errors_into(form):
            if "preview" not in request.POST:
                return _saved(request, cameras.save(Camera.objects.get(pk=pk), form.cleaned_data))
            camera = cameras.configure(Camera.objects.get(pk=pk), form.cleaned_data)
    context: dict[str, Any] = {"camera": camera, "form": form, "span": span, "is_preview": form.is_valid()}
    if camera.watches_for_storms:
        zone = user_of(request).zone_at(camera.station.display_zone)
        replay = Replay(camera, camera.rule, span.start, span.end)
        history = charts.observations(camera, span, series.series(camera, span.start, span.end), zone)
        stretches = [(one.start, one.end) for one in replay.episodes[-MAX_SHADED:]]
        shaded = [
            (clock_text(moment(start), zone), clock_text(moment(end), zone)) for start, end in stretches
        ]
        history["layout"]["shapes"] = charts.shapes(camera.rule, shaded)
        context |= {"replay": replay, "history": history}
    return render(request, "monitoring/setup/tune.html", context)


@requires(Role.ADMIN)
def channel_list(request: HttpRequest) -> HttpResponse:
    context = {
        "channels": Channel.objects.annotate(last_sent=Max("deliveries__sent_at")).order_by("name"),
        "deliveries": Delivery.objects.select_related("notice", "channel").order_by("-id")[
            :DELIVERIES_LISTED
        ],
    }
    return render(request, "monitoring/setup/channels.html", context)


@requires(Role.ADMIN)
def edit_channel(request: HttpRequest, pk: int | None = None) -> HttpResponse:
    instance = get_object_or_404(Channel, pk=pk) if pk else None
    title, form = (
        f"Edit {instance}" if instance else "Add a channel",
        ChannelForm(request.POST or None, instance=instance),
    )
    if form.is_valid():
        messages.success(request, f"{form.save()} is saved. Send it a test.")
        return redirect("channels")
    return render(request, "form_page.html", {"form": form, "title": title, "action": "Save"})


@requires(Role.ADMIN)
@require_POST
def test_channel(request: HttpRequest, pk: int) -> HttpResponse:
    channel = get_object_or_404(Channel, pk=pk)
    with errors_as_messages(request):
        delivery.send_test(channel)
        messages.success(request, f"A test was sent to {channel}.")
    return redirect("channels")


@requires(Role.ADMIN)
@require_POST
def delete_channel(request: HttpRequest, pk: int) -> HttpResponse:
    get_object_or_404(Channel, pk=pk).delete()
    return redirect("channels")
