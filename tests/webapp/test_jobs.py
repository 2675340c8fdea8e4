import ssl
from datetime import timedelta

import pytest
from django.db import OperationalError, connection
from django.db.migrations.recorder import MigrationRecorder
from django.utils import timezone
from kombu import Connection

from ml.errors import InputError
from ml.progress import Step
from tests.webapp.helpers import work_off_queue
from webapp.core import connections, data_folder, outages
from webapp.jobs import queue, sweeper
from webapp.jobs.claim import Claim, Stopped
from webapp.jobs.kinds import KINDS, QUEUES, SHORT, Kind
from webapp.jobs.models import Job, Worker
from webapp.jobs.runner import run_handler
from webapp.jobs.workers import Presence
from webapp.weather.models import Station


def publish(claim):
    (claim.job.scratch / "partial").touch()
    with claim.finishing() as outcome:
        outcome["station"] = Station.objects.create(name="Published").pk
        if problem := claim.job.parameters.get("problem"):
            raise InputError(problem) if problem != "bug" else KeyError("lost")


@pytest.fixture
def launch(monkeypatch):
    monkeypatch.setitem(KINDS, "publish", Kind(SHORT, f"{__name__}:publish"))
    return lambda **parameters: queue.enqueue(queue.draft("publish", "Publish", parameters))


def state(job):
    job.refresh_from_db()
    return job.status


def test_a_repeated_message_claims_nothing(launch):
    job = launch()
    assert Claim.take(job.pk, "first").job.worker == "first"
    assert Claim.take(job.pk, "second") is None


def test_success_stores_the_result_and_clears_the_scratch_folder(launch):
    job = launch()
    work_off_queue()
    assert (state(job), job.result) == ("succeeded", {"station": Station.objects.get().pk})
    assert not job.scratch.exists()


@pytest.mark.parametrize(("problem", "cause"), [("No such luck.", "No such luck."), ("bug", "KeyError")])
def test_a_failure_shows_its_cause_and_publishes_nothing(launch, admin, problem, cause):
    job = launch(problem=problem)
    work_off_queue()
    assert state(job) == "failed"
    assert cause in admin.get(job.get_absolute_url()).text
    assert not Station.objects.exists()


def test_cancelling_stops_a_queued_or_running_job(launch, admin):
    waiting, running = launch(), launch()
    claim = Claim.take(running.pk, "worker")
    for job in (waiting, running):
        admin.post(f"/api/v1/jobs/{job.pk}/cancel/")
    assert (state(waiting), Claim.take(waiting.pk, "worker")) == ("cancelled", None)
    with pytest.raises(Stopped):
        claim.progress(Step(0.5, "Halfway"))


def test_a_worker_presumed_dead_can_no_longer_write(launch):
    job = launch()
    old = Claim.take(job.pk, "old")
    sweeper.recover(old.job)
    Claim.take(job.pk, "new")
    with pytest.raises(Stopped), old.finishing():
        Station.objects.create(name="Stale")
    old.end("failed")
    assert (state(job), job.worker, Station.objects.count()) == ("running", "new", 0)


def test_the_sweeper_restarts_silent_jobs_a_capped_number_of_times(launch, monkeypatch):
    job, watcher = launch(), sweeper.Sweeper()
    Claim.take(job.pk, "worker")
    watcher.sweep()
    assert state(job) == "running"
    monkeypatch.setattr(sweeper, "SILENT_SECONDS", 0)
    states = []
    for _ in range(3):
        Claim.take(job.pk, "worker")
        watcher.sweep()
        states.append(state(job))
    assert states == ["queued", "queued", "failed"]
    assert "died 3 times" in job.error


def test_the_sweeper_does_not_count_the_time_in_which_it_could_not_look(launch):
    job, watcher = launch(), sweeper.Sweeper()
    Claim.take(job.pk, "worker")
    states = []
    for _ in range(7):
        watcher.last -= 3600
        watcher.sweep()
        states.append(state(job))
    assert states == ["running"] * 6 + ["queued"]


def test_an_encrypted_broker_must_show_a_valid_certificate():
    assert Connection(connections.verified("rediss://:secret@host/0")).ssl == {
        "ssl_cert_reqs": ssl.CERT_REQUIRED
    }


def test_a_job_that_gives_up_on_the_database_is_left_to_the_sweeper(launch, monkeypatch):
    job = launch()
    claim = Claim.take(job.pk, "worker")
    job.kept.mkdir(parents=True)
    monkeypatch.setattr("webapp.jobs.runner.PATIENCE_SECONDS", -1)
    # It is away for the job and for the attempt to put it back, and then returns.
    outage = [OperationalError("gone"), OperationalError("still gone")]

    def away(execute, *query):
        if outage:
            raise outage.pop(0)
        return execute(*query)

    with connection.execute_wrapper(away), pytest.raises(OperationalError):
        run_handler(claim)
    assert state(job) == "running" and job.kept.exists()


def test_a_job_gives_way_only_when_another_waits(launch):
    job = launch()
    claim = Claim.take(job.pk, "worker")
    claim.give_way()
    launch()
    with pytest.raises(Stopped):
        claim.give_way()
    assert (state(job), job.crashes, job.is_sent) == ("queued", 0, False)


def test_a_job_waits_for_its_parts_and_cancelling_it_cancels_them(launch, admin):
    whole = launch()
    with pytest.raises(Stopped):
        Claim.take(whole.pk, "worker").spread(queue.draft("publish", title, {}) for title in "abc")
    first, second, third = whole.parts.order_by("pk")
    run_handler(Claim.take(first.pk, "worker"))
    Claim.take(second.pk, "worker")
    assert (state(whole), Claim.take(whole.pk, "worker")) == ("queued", None)
    admin.post(f"/api/v1/jobs/{whole.pk}/cancel/")
    assert [state(one) for one in (whole, first, second, third)] == [
        "cancelled",
        "succeeded",
        "running",
        "cancelled",
    ]
    assert second.cancel_requested


def test_the_time_that_a_job_took_includes_its_parts(launch):
    whole = launch()
    with pytest.raises(Stopped):
        Claim.take(whole.pk, "worker").spread([queue.draft("publish", "part", {})])
    run_handler(Claim.take(whole.parts.get().pk, "worker"))
    whole.parts.update(started_at=whole.created_at - timedelta(minutes=5))
    with Claim.take(whole.pk, "worker").finishing():
        pass
    assert state(whole) == "succeeded" and Job.objects.get(pk=whole.pk).seconds_taken > 300


def test_only_an_idle_worker_casts_doubt_on_a_message(launch):
    running, waiting = launch(), launch()
    Claim.take(running.pk, "busy")
    Job.objects.update(is_sent=True)
    for name, is_sent in (("busy", True), ("idle", False)):
        Presence(name, SHORT).beat()
        queue.doubt_messages()
        assert Job.objects.get(pk=waiting.pk).is_sent == is_sent


def test_a_worker_without_a_recent_beat_is_reported(launch, admin, viewer):
    for name in QUEUES:
        Presence(name, name).beat()
    Worker.objects.filter(name=SHORT).update(beat_at=timezone.now() - timedelta(minutes=1))
    report = admin.get("/healthz").json()
    assert "No worker is alive for the short queue, so its jobs wait." in report["problems"]
    assert [one["state"] for one in report["workers"]] == ["idle", "idle", "silent"]
    assert "No worker is alive for this job" in admin.get(launch().get_absolute_url()).text
    assert viewer.get("/healthz").json() == {"status": "ok"}


def test_a_database_of_a_newer_release_is_refused():
    MigrationRecorder(connection).record_applied("samples", "9999_future")
    with pytest.raises(InputError, match="newer skysift"):
        data_folder.migrate()


def test_the_page_shows_progress_and_time_left(launch, admin):
    claim = Claim.take(launch().pk, "worker")
    claim.progress(Step(0.25, "Epoch 1 of 4", log="<b>first</b>"))
    Job.objects.update(started_at=claim.job.started_at - timedelta(minutes=40))
    page = admin.get(claim.job.get_absolute_url()).text
    assert "Epoch 1 of 4" in page and "25% · about 2 h left" in page and "&lt;b&gt;first" in page


def test_asking_for_a_jobs_folders_makes_none(settings):
    job = Job(pk=1)
    assert job.scratch.parent == job.kept.parent and not any(settings.MEDIA_ROOT.iterdir())


def test_an_error_without_words_for_it_is_put_down_to_memory_only_if_there_is_none(monkeypatch):
    error = RuntimeError("could not create a primitive")
    assert outages.cause_of(error) == ""
    monkeypatch.setattr(outages, "NO_MEMORY_BYTES", 2**60)
    assert outages.cause_of(error) == outages.OUT_OF_MEMORY
