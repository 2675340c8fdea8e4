import io
import json
from datetime import timedelta

import pytest
from django.core.management import CommandError, call_command
from django.utils import timezone

from tests.webapp.helpers import import_unlabelled
from webapp.jobs import queue
from webapp.jobs.kinds import QUEUES
from webapp.jobs.models import Job
from webapp.jobs.workers import SCHEDULER, Presence
from webapp.monitoring import troubles
from webapp.samples import deletion
from webapp.serving import status


def test_metrics_leave_out_the_pictures_of_deleted_datasets(viewer, tmp_path):
    dataset, line = import_unlabelled(tmp_path, 2)[0].dataset, 'skysift_samples{status="open"} 2.0'
    deletion.delete(dataset)
    assert "skysift_samples{" not in viewer.get("/metrics").text
    deletion.restore(dataset)
    assert line in viewer.get("/metrics").text


def test_a_health_check_asks_only_whether_this_machine_is_alive(monkeypatch):
    monkeypatch.delattr(status, "report")
    with pytest.raises(CommandError, match="No worker is alive on this machine"):
        call_command("status", "--here")
    Presence(SCHEDULER, SCHEDULER).beat()
    call_command("status", "--here", "--json", stdout=(out := io.StringIO()))
    assert json.loads(out.getvalue()) == {"alive": True}


@pytest.fixture
def everyone_alive():
    for duty in (SCHEDULER, *QUEUES):
        Presence(duty, duty).beat()


def test_a_failing_analysis_is_a_problem(everyone_alive, admin):
    assert admin.get("/healthz").status_code == 200
    troubles.report(troubles.Finding("service analysis", "The analysis worker is failing", "No weights."))
    assert admin.get("/healthz").status_code == 503
    assert "skysift_problems 1.0" in admin.get("/metrics").text


def test_a_worker_that_idles_while_its_jobs_wait_is_a_problem(everyone_alive):
    (job := queue.draft("train", "Waiting", {})).save()
    assert status.report()["problems"] == []
    Job.objects.update(queued_at=job.queued_at - timedelta(minutes=2))
    [problem] = status.report()["problems"]
    assert "although long is idle" in problem
    part = Job.objects.create(whole=job, worker="another", status="succeeded", finished_at=timezone.now())
    assert status.report()["problems"] == []
    part.delete()
    Job.objects.create(worker="long", status="succeeded", heartbeat_at=timezone.now())
    assert status.report()["problems"] == []
