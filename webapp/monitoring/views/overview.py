from typing import Any

from django.conf import settings
from django.db.models import Exists, OuterRef
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from webapp.accounts.access import requires
from webapp.accounts.models import Role
from webapp.jobs import queue
from webapp.monitoring import troubles
from webapp.monitoring.boards import boards
from webapp.monitoring.charts.positions import positions
from webapp.monitoring.judges import judges
from webapp.monitoring.models import Camera, Channel, Delivery, Silence
from webapp.monitoring.states import Situation, states
from webapp.samples.models import Sample, undeleted
from webapp.training.models import ModelVersion

# Those that need a look come first.
TONES = ("alarm", "fault")


@requires(Role.VIEWER)
def overview(request: HttpRequest) -> HttpResponse:
    context = _wall() | {"boards": boards(), "running": queue.in_progress()}
    if not context["boards"]:
        context |= {
            "has_images": Sample.objects.filter(undeleted()).exists(),
            "has_labels": Sample.objects.filter(undeleted()).exclude(label="").exists(),
            "has_model": ModelVersion.objects.exists(),
        }
    return render(request, "monitoring/overview.html", context)


@requires(Role.VIEWER)
def wall(request: HttpRequest) -> HttpResponse:
    return render(request, "monitoring/parts/wall.html", _wall())


@requires(Role.VIEWER)
def alarm(request: HttpRequest) -> HttpResponse:
    return render(request, "monitoring/parts/alarm.html")


def _wall() -> dict[str, Any]:
    present = states()
    failing = Delivery.objects.filter(channel=OuterRef("pk"), due_at__isnull=False, attempts__gt=0)
    return {
        "situation": Situation(present),
        "tiles": sorted(present, key=lambda one: (*TONES, one.tone).index(one.tone)),
        "sky_stations": {one.camera.station: None for one in present if not one.camera.watches_for_storms},
        "positions": positions(present),
        "map_credit": settings.MAP_TILES and settings.MAP_CREDIT,
        "judges": judges(),
        "troubles": troubles.present(),
        "silences": Silence.objects.in_force().select_related("camera"),
        "failing_channels": Channel.objects.filter(Exists(failing)),
        "has_channel": Channel.objects.filter(gets_events=True).exists(),
        "has_cameras": bool(present) or Camera.objects.exists(),
    }
