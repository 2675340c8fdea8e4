from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from ml.networks.catalog import NETWORKS
from ml.tasks import CLASSES
from webapp.accounts.access import requires, user_of
from webapp.accounts.models import Role
from webapp.core.pages import errors_into, page_of
from webapp.jobs import queue
from webapp.jobs.charts import curves
from webapp.samples.models import Dataset
from webapp.training import charts
from webapp.training.filters import PredictionFilter
from webapp.training.forms import RunForm
from webapp.training.models import ModelVersion, Prediction
from webapp.training.runs import draft_run
from webapp.weather.variables import VARIABLES


@requires(Role.VIEWER)
def model_list(request: HttpRequest) -> HttpResponse:
    versions = ModelVersion.objects.select_related("snapshot__dataset", "deployment")
    running = queue.in_progress().filter(kind="train")
    return render(request, "training/list.html", {"page": page_of(request, versions), "running": running})


@requires(Role.ADMIN)
def launch(request: HttpRequest) -> HttpResponse:
    datasets = Dataset.objects.all()
    dataset = datasets.filter(name=request.GET.get("dataset")).first() or datasets.first()
    suited = {entry.task: key for key, entry in NETWORKS.items()}
    initial = {"dataset": dataset, "model": suited[dataset.task]} if dataset else {}
    form = RunForm(request.POST or None, initial=initial)
    if form.is_valid():
        with errors_into(form):
            return redirect(queue.enqueue(draft_run(**form.cleaned_data, user=user_of(request))))
    suggestions = {one.name: suited[one.task] for one in datasets}
    return render(request, "training/launch.html", {"form": form, "suggestions": suggestions})


@requires(Role.VIEWER)
def model_detail(request: HttpRequest, pk: int) -> HttpResponse:
    version = get_object_or_404(ModelVersion, pk=pk)
    context = {
        "version": version,
        "metrics": version.card["metrics"],
        "confusion": charts.confusion_matrix(version),
        "curves": curves(version.card["curve"]),
        "weather": [VARIABLES[name].title.lower() for name in version.card["weather_ranges"]],
        "examples": version.predictions.filter(is_test=True).detailed().order_by("id")[:12],
    }
    return render(request, "training/model.html", context)


@requires(Role.VIEWER)
def test_images(request: HttpRequest, pk: int) -> HttpResponse:
    version = get_object_or_404(ModelVersion, pk=pk)
    chosen = {name: key for name in ("truth", "label") if (key := request.GET.get(name)) in CLASSES}
    everything = version.predictions.filter(is_test=True).detailed().order_by("id")
    tested = PredictionFilter(chosen | {"mistakes": request.GET.get("mistakes")}, everything).qs
    return render(
        request, "training/test_images.html", {"version": version, "page": page_of(request, tested), **chosen}
    )


@requires(Role.VIEWER)
def prediction_detail(request: HttpRequest, pk: int) -> HttpResponse:
    prediction = get_object_or_404(Prediction, pk=pk)
    context = {
        "prediction": prediction,
        "attention": charts.attention(prediction),
        "probabilities": sorted(prediction.probabilities.items(), key=lambda pair: -pair[1]),
        "weather_used": [VARIABLES[name].title.lower() for name in prediction.weather_used],
    }
    return render(request, "training/prediction.html", context)
