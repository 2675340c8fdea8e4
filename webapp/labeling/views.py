from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse

from webapp.accounts.access import requires, user_of
from webapp.accounts.models import Role
from webapp.samples import datasets
from webapp.samples.models import Dataset


@requires(Role.METEOROLOGIST)
def choose_dataset(request: HttpRequest) -> HttpResponse:
    return render(request, "labeling/datasets.html", {"datasets": datasets.with_counts()})


@requires(Role.METEOROLOGIST)
def label(request: HttpRequest, name: str) -> HttpResponse:
    """The unlabelled pictures or, with ?start=ID, every picture from that one on."""
    dataset = get_object_or_404(Dataset, name=name)
    start, counts = request.GET.get("start", ""), datasets.label_counts(dataset)
    is_review = start.isdecimal() and len(start) < 16
    setup = {
        "samplesUrl": reverse("api:sample-list"),
        "labelsUrl": reverse("api:label-list"),
        "filter": {"dataset": name} | ({} if is_review else {"unlabelled": "true"}),
        "after": int(start) - 1 if is_review else 0,
        "total": sum(counts.values()),
        "unlabelled": counts[""],
        "account": user_of(request).account_key,
    }
    return render(
        request, "labeling/label.html", {"dataset": dataset, "setup": setup, "is_review": is_review}
    )
