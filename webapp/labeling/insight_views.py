"""Pages about the labels: a picture's history, a dataset's progress and agreement, and the guide."""

from django import forms
from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from rest_framework.permissions import SAFE_METHODS

from webapp.accounts.access import requires, user_of
from webapp.accounts.models import Role
from webapp.labeling import agreement, labels, verdicts
from webapp.labeling.guide import GUIDES
from webapp.labeling.sources.unlabelled import awaiting_second_opinion
from webapp.probe.status import probe_status
from webapp.samples import tallies
from webapp.samples.models import Assurance, Dataset, Sample, Status

EXAMPLES, EXAMPLE_POOL = 4, 40


class SecondOpinionForm(forms.ModelForm):
    class Meta:
        model = Dataset
        fields = ["second_opinion_pct"]


@requires(Role.METEOROLOGIST)
def history(request: HttpRequest, name: str, pk: int) -> HttpResponse:
    sample = get_object_or_404(Sample, dataset__name=name, pk=pk)
    context = {
        "dataset": sample.dataset,
        "sample": sample,
        "history": sample.labels.select_related("author", "undo").order_by("-id"),
        "counting": verdicts.opinions(labels.histories([pk])[pk]),
    }
    return render(request, "labeling/history.html", context)


@requires(Role.METEOROLOGIST)
def progress(request: HttpRequest, name: str) -> HttpResponse:
    dataset = get_object_or_404(Dataset, name=name)
    if request.method not in SAFE_METHODS and not user_of(request).is_admin:
        raise PermissionDenied
    form = SecondOpinionForm(request.POST or None, instance=Dataset.objects.get(pk=dataset.pk))
    if form.is_valid():
        form.instance.save(update_fields=form.Meta.fields)
        messages.success(request, "The share of second opinions is saved.")
        return redirect(request.path)
    counts, measured = tallies.counts(dataset), agreement.measure(dataset)
    sizes = counts.labels | counts.statuses
    context = {
        "dataset": dataset,
        "page": "progress",
        "form": form,
        "counts": counts,
        "agreement": measured,
        "classes": [(key, sizes[key], score) for key, score in measured.by_class.items()],
        "awaiting": awaiting_second_opinion(dataset).count(),
        "probe": probe_status(dataset),
    }
    return render(request, "labeling/progress.html", context)


@requires(Role.METEOROLOGIST)
def guide(request: HttpRequest, name: str) -> HttpResponse:
    dataset = get_object_or_404(Dataset, name=name)
    entries = [(one, GUIDES[one.key], _examples(dataset, one.key)) for one in dataset.classes]
    return render(request, "labeling/guide.html", {"dataset": dataset, "page": "guide", "entries": entries})


def _examples(dataset: Dataset, key: str) -> list[Sample]:
    """Confirmed ones first, and none that is in doubt or that someone may yet be asked about blind."""
    pool = list(dataset.samples.filter(label=key, status=Status.LABELLED).order_by("id")[:EXAMPLE_POOL])
    ids = [sample.pk for sample in pool]
    unfit = {
        *awaiting_second_opinion(dataset).filter(pk__in=ids).values_list("pk", flat=True),
        *dataset.doubts.filter(sample__in=ids).values_list("sample", flat=True),
    }
    fit = [sample for sample in pool if sample.pk not in unfit]
    return sorted(fit, key=lambda sample: (sample.assurance != Assurance.CHECKED, sample.sha256))[:EXAMPLES]
