"""The pages that show models and their predictions."""

from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from ml.errors import InputError
from ml.tasks import CLASSES
from webapp.accounts.access import requires, user_of
from webapp.accounts.models import Role
from webapp.core.pages import errors_into, id_in, page_of
from webapp.jobs import queue
from webapp.jobs.charts import curves
from webapp.samples import pictures
from webapp.training import charts, score_charts
from webapp.training.comparing import compare
from webapp.training.filters import PredictionFilter
from webapp.training.forms import TryForm
from webapp.training.models import ModelVersion, Prediction, Snapshot, Study
from webapp.training.trying import try_pictures
from webapp.weather.variables import VARIABLES

LONG_JOBS = ("train", "study", "receive_model", "speed_up")
SHOWN_TILES, SHOWN_STUDIES, TRIED_SIDE = 12, 20, 1280
SCORE_TITLES = {
    "accuracy": "Accuracy",
    "weighted_precision": "Weighted precision",
    "weighted_recall": "Weighted recall",
    "weighted_f1": "Weighted F1",
}


@requires(Role.VIEWER)
def model_list(request: HttpRequest) -> HttpResponse:
    versions = ModelVersion.objects.select_related("snapshot__dataset", "deployment__previous")
    context = {
        "page": page_of(request, versions),
        "running": queue.in_progress().filter(kind__in=LONG_JOBS),
        "studies": Study.objects.select_related("snapshot__dataset")[:SHOWN_STUDIES],
    }
    return render(request, "training/list.html", context)


@requires(Role.VIEWER)
def model_detail(request: HttpRequest, pk: int) -> HttpResponse:
    return render(request, "training/model.html", model_context(get_object_or_404(ModelVersion, pk=pk)))


def model_context(version: ModelVersion) -> dict[str, Any]:
    metrics, tested = version.card["metrics"], version.predictions.filter(is_test=True).detailed()
    return {
        "version": version,
        "metrics": metrics,
        "scores": [
            (
                name,
                title,
                metrics[name],
                metrics.get("intervals", {}).get(name),
                (metrics.get("folds") or {}).get(name),
            )
            for name, title in SCORE_TITLES.items()
        ],
        "confusion": charts.confusion_matrix(version),
        "calibration": "calibration" in metrics and score_charts.calibration(version),
        "thresholds": metrics.get("curves") and score_charts.thresholds(version),
        "curves": version.card["curve"] and curves(version.card["curve"]),
        "weather": [VARIABLES[name].title.lower() for name in version.card["weather_ranges"]],
        "mistakes": _surest_first(PredictionFilter({"mistakes": "true"}, tested).qs)[:SHOWN_TILES],
        "examples": tested.order_by("id")[:6],
        "others": ModelVersion.objects.filter(task=version.task, snapshot__isnull=False).exclude(
            pk=version.pk
        ),
    }


@requires(Role.VIEWER)
def test_images(request: HttpRequest, pk: int) -> HttpResponse:
    version = get_object_or_404(ModelVersion, pk=pk)
    chosen = {name: key for name in ("truth", "label") if (key := request.GET.get(name)) in CLASSES}
    asked = {
        name: request.GET.get(name)
        for name in ("mistakes", "station", "confidence_min", "confidence_max", "sandstorm_min")
    }
    everything = version.predictions.filter(is_test=True).detailed().order_by("id")
    tested = PredictionFilter(chosen | asked, everything).qs
    page = page_of(request, _surest_first(tested) if asked["mistakes"] else tested)
    return render(request, "training/test_images.html", {"version": version, "page": page, **chosen})


@requires(Role.METEOROLOGIST)
def leaks(request: HttpRequest, pk: int) -> HttpResponse:
    snapshot = get_object_or_404(Snapshot, pk=pk)
    return render(
        request, "training/leaks.html", {"snapshot": snapshot, "page": page_of(request, snapshot.leaks)}
    )


@requires(Role.VIEWER)
def comparison(request: HttpRequest, pk: int) -> HttpResponse:
    version = get_object_or_404(ModelVersion, pk=pk)
    other = ModelVersion.objects.filter(pk=id_in(request, "with") or 0).first() or version
    context: dict[str, object] = {"version": version, "other": other}
    try:
        result = compare(other, version)
    except InputError as error:
        return render(request, "training/comparison.html", context | {"error": error})
    context |= {
        "test_images": result["test_images"],
        "scores": [(title, result["scores"][name]) for name, title in SCORE_TITLES.items()],
        "sides": [
            (model, len(ids), Prediction.objects.filter(pk__in=ids[:SHOWN_TILES]).detailed())
            for model, ids in ((version, result["only_second_wrong"]), (other, result["only_first_wrong"]))
        ],
    }
    return render(request, "training/comparison.html", context)


@requires(Role.VIEWER)
def prediction_detail(request: HttpRequest, pk: int) -> HttpResponse:
    prediction = get_object_or_404(Prediction.objects.detailed(), pk=pk)
    sample, size = prediction.sample, pictures.displayed_size(prediction.sample)
    attention = charts.attention(prediction.version, prediction.attention_maps, sample.picture_url, size)
    context = {"prediction": prediction, "version": prediction.version, "attention": attention}
    return render(request, "training/prediction.html", context | _verdict(vars(prediction)))


@requires(Role.METEOROLOGIST)
def try_image(request: HttpRequest, pk: int) -> HttpResponse:
    version = get_object_or_404(ModelVersion, pk=pk)
    form = TryForm(version, *((request.POST, request.FILES) if request.method == "POST" else ()))
    context = {"version": version, "form": form}
    if form.is_valid():
        weather = dict(form.cleaned_data)
        file = weather.pop("picture")
        with errors_into(form):
            shown, size = pictures.preview(file, TRIED_SIDE)
            [result] = try_pictures(version, [file], weather, user_of(request))["results"]
            attention = charts.attention(version, result["attention"], pictures.as_address(shown), size)
            context |= {"name": result["path"], "attention": attention, **_verdict(result)}
    return render(request, "training/try.html", context)


def _surest_first(predictions: QuerySet[Prediction]) -> list[Prediction]:
    return sorted(predictions, key=lambda one: -one.confidence)


def _verdict(result: dict[str, Any]) -> dict[str, Any]:
    return {
        "label": result["label"],
        "probabilities": sorted(result["probabilities"].items(), key=lambda pair: -pair[1]),
        "weather_used": [VARIABLES[name].title.lower() for name in result["weather_used"]],
        "weather_unused": {VARIABLES[name].title: why for name, why in result["weather_unused"].items()},
    }
