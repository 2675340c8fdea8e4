from collections.abc import Sequence

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from ml.cloud_removal.methods import METHODS
from ml.cloud_removal.terms import FILE_NAMES, TRUE, VIEWS
from ml.errors import InputError
from webapp.accounts.access import requires
from webapp.accounts.models import Role
from webapp.core.pages import id_in
from webapp.satellite.charts import experiments as experiment_charts
from webapp.satellite.experiments import METHOD_TITLES
from webapp.satellite.models import Experiment, Reconstruction


@requires(Role.VIEWER)
def reconstruction_detail(request: HttpRequest, pk: int) -> HttpResponse:
    from ml.cloud_removal.bands import OneFile
    from ml.cloud_removal.colours import Colours
    from ml.cloud_removal.rasters import open_raster
    from webapp.satellite.charts import rasters as raster_charts

    result = get_object_or_404(Reconstruction, pk=pk)
    with open_raster(result.target.path) as raster:
        bands = OneFile(raster)
    infrared = Colours.of(bands).infrared
    views = VIEWS if infrared is not None else {TRUE: VIEWS[TRUE]}
    view = asked if (asked := request.GET.get("view", "")) in views else TRUE
    band = _band_in(request, bands.spectral, infrared)
    context = {
        "result": result,
        "method": METHODS[result.method].title,
        "views": views,
        "view": view,
        "bands": [(number, result.target.band_names[number]) for number in bands.spectral],
        "band": band,
        "has_ndvi": infrared is not None,
        "rasters": raster_charts.rasters(result, view, band),
        "files": FILE_NAMES,
    }
    return render(request, "satellite/reconstruction.html", context)


@requires(Role.VIEWER)
def pixel_series(request: HttpRequest, pk: int) -> HttpResponse:
    from webapp.satellite.charts import rasters as raster_charts
    from webapp.satellite.series import ndvi_series

    result = get_object_or_404(Reconstruction, pk=pk)
    try:
        points = ndvi_series(result.target, id_in(request, "column") or 0, id_in(request, "row") or 0, result)
    except InputError as error:
        return render(request, "satellite/series.html", {"result": result, "error": error})
    context = {"result": result, "series": points and raster_charts.series(points)}
    return render(request, "satellite/series.html", context)


@requires(Role.VIEWER)
def experiment_detail(request: HttpRequest, pk: int) -> HttpResponse:
    from ml.cloud_removal.colours import Colours

    result = get_object_or_404(Experiment, pk=pk)
    figures = result.figures
    band = _band_in(request, range(len(figures["bands"])), Colours.named(figures["bands"]).infrared)
    context = {
        "result": result,
        "figures": figures,
        "band": band,
        "band_name": figures["bands"][band],
        "correlations": zip(figures["dates"], figures["correlations"], strict=True),
        "scores": [row | {"title": METHOD_TITLES[row["method"]]} for row in figures["scores"]],
        "uncertainty": [(METHOD_TITLES[method], one) for method, one in figures["uncertainty"].items()],
        **experiment_charts.all_of(result, band),
    }
    return render(request, "satellite/experiment.html", context)


def _band_in(request: HttpRequest, bands: Sequence[int], infrared: int | None) -> int:
    asked = id_in(request, "band")
    return asked if asked is not None and asked in bands else bands[infrared or 0]
