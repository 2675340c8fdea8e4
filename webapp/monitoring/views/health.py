from datetime import timedelta
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone

from ml.starter.card import starter_card
from ml.tasks import SANDSTORM, TASKS
from webapp.accounts.access import requires
from webapp.accounts.models import Role
from webapp.monitoring import health
from webapp.monitoring.charts import health as charts
from webapp.monitoring.judges import judges

SHOWN = timedelta(days=90)


@requires(Role.VIEWER)
def model_health(request: HttpRequest) -> HttpResponse:
    task = TASKS.get(request.GET.get("task", ""), SANDSTORM).key
    judge, since = judges().get(task), timezone.now() - SHOWN
    context: dict[str, Any] = {"task": task, "tasks": TASKS.values(), "judge": judge}
    if judge:
        sums, checks = health.by_day(task, since.date()), health.checks(task, judge, since)
        context |= {
            "confidence": sums and charts.confidence(task, sums),
            "class_mix": sums and charts.class_mix(task, sums),
            "agreement": checks and charts.agreement(task, checks),
            "agreement_drift": health.agreement_drift(checks, judge),
            "comparisons": health.comparisons(task, judge),
        }
    return render(request, "monitoring/health.html", context)


@requires(Role.VIEWER)
def starter(request: HttpRequest) -> HttpResponse:
    context = {"card": starter_card(), "successor": judges()[SANDSTORM.key].version}
    return render(request, "monitoring/starter.html", context)
