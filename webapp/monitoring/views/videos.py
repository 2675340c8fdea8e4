from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django_htmx.http import HttpResponseClientRefresh
from PIL import Image

from webapp.accounts.access import requires, user_of
from webapp.accounts.models import Role
from webapp.core.pages import page_of
from webapp.core.templatetags.skysift import probability
from webapp.monitoring import videos
from webapp.monitoring.charts.videos import timeline
from webapp.monitoring.forms import VideoForm
from webapp.monitoring.judges import Judge
from webapp.monitoring.models import VideoScan
from webapp.monitoring.models.frames import outcome_title
from webapp.training.charts import maps_over

MAPS_SHOWN = 6


@requires(Role.METEOROLOGIST)
def video_list(request: HttpRequest) -> HttpResponse:
    form = VideoForm(*((request.POST, request.FILES) if request.method == "POST" else ()))
    if form.is_valid():
        return redirect(videos.launch_scan(form.cleaned_data["file"], user_of(request)))
    page = page_of(request, VideoScan.objects.select_related("job"), size=20)
    return render(request, "monitoring/videos.html", {"form": form, "page": page})


@requires(Role.METEOROLOGIST)
def video_detail(request: HttpRequest, pk: int) -> HttpResponse:
    scan = get_object_or_404(VideoScan, pk=pk)
    context: dict[str, Any] = {"scan": scan, "judge": Judge.numbered(scan.model_id)}
    if scan.result:
        if "HX-Request" in request.headers:
            return HttpResponseClientRefresh()
        looks = {one["time_s"]: one for one in scan.result["timeline"]}
        events = [_shown(scan, one, number) for number, one in enumerate(scan.result["events"])]
        frames = [_still(scan, number, looks[time]) for number, time in enumerate(scan.frames)]
        focus = events[0]["peak_s"] if events else 0
        context |= {"timeline": timeline(scan), "events": events, "film": {"frames": frames, "focus": focus}}
    return render(request, "monitoring/video.html", context)


def _still(scan: VideoScan, number: int, look: dict[str, Any]) -> dict[str, Any]:
    why = look["not_assessed"]
    verdict = outcome_title(why) if why else f"Sandstorm {probability(look['probability'])}"
    return {
        "time": look["time_s"],
        "image": scan.frame_url(number),
        "caption": f"{look['time_s']:.1f} s · {verdict}",
    }


def _shown(scan: VideoScan, event: dict[str, Any], place: int) -> dict[str, Any]:
    number = scan.frames.index(event["peak_s"])
    with Image.open(scan.frame_path(number)) as picture:
        chart = place < MAPS_SHOWN and maps_over(scan.frame_url(number), picture.size, **event["attention"])
    return event | {"chart": chart, "name": f"attention-{place}", "image": scan.frame_url(number)}
