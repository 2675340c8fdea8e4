import io
import json

import pytest
from django.core.management import CommandError, call_command

from tests.webapp.helpers import import_unlabelled
from webapp.jobs.workers import SCHEDULER, Presence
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
