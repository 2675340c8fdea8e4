from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from ml.errors import InputError
from webapp.accounts.access import requires, user_of
from webapp.accounts.models import Role
from webapp.core.pages import errors_into
from webapp.importing.forms import ImageImportForm, LabelImportForm, suggestions
from webapp.importing.labels import import_labels
from webapp.labeling.labels import undo_batch


@requires(Role.METEOROLOGIST)
def images(request: HttpRequest) -> HttpResponse:
    return render(
        request,
        "importing/images.html",
        {"form": ImageImportForm(initial=request.GET.dict())} | suggestions(),
    )


@requires(Role.METEOROLOGIST)
def labels(request: HttpRequest) -> HttpResponse:
    form = LabelImportForm(request.POST or None, request.FILES or None, initial=request.GET.dict())
    report = None
    if form.is_valid():
        given = form.cleaned_data
        with errors_into(form):
            report = import_labels(
                given["file"], given["file"].name, given["dataset"], user_of(request), given["replace"]
            )
    return render(request, "importing/labels.html", {"form": form, "report": report})


@requires(Role.METEOROLOGIST)
@require_POST
def undo_labels(request: HttpRequest, uuid: UUID) -> HttpResponse:
    try:
        undone, overruled = undo_batch(uuid, user_of(request))
        kept = f" Replaced since, and so left alone: {overruled:,}." if overruled else ""
        messages.success(request, f"Labels undone: {undone:,}.{kept}")
    except InputError as error:
        messages.error(request, str(error))
    return redirect("data")
