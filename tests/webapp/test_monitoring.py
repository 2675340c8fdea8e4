from plotly.graph_objects import Figure

from tests.pictures import encoded, picture, write
from tests.webapp.helpers import figure, import_log, work_off_queue
from webapp.importing.images import Destination, import_folder
from webapp.jobs import queue
from webapp.jobs.models import Job
from webapp.monitoring.deployments import deploy, score_new_images
from webapp.training.models import ModelVersion, Prediction
from webapp.training.runs import draft_run

live = Prediction.objects.filter(is_test=False)


def tick():
    score_new_images()
    work_off_queue()


def test_deploying_scores_every_image_and_viewers_see_it(version, admin, viewer):
    assert "No model is deployed" in viewer.get("/monitor/").text
    admin.post("/api/v1/deployments/", {"model": version.pk})
    assert "Not scored yet: 20 images" in viewer.get("/monitor/").text
    tick()
    assert "2024-05-10 11:00:00 UTC" in viewer.get("/monitor/").text
    page = viewer.get("/monitor/frames/")
    storms, others = Figure(figure(page, "timeline")).data
    assert {time[11:13] for time in storms.x} == {"10"} and min(storms.y) > 0.5 > max(others.y)
    [bars] = Figure(figure(page, "class-mix")).data
    assert bars.x == (10, 10)
    assert {one.label for one in viewer.get(bars.customdata[0].split("#")[0]).context["page"]} == {
        "sandstorm"
    }


def test_new_images_are_scored_and_idle_ticks_start_no_job(version, tmp_path):
    deploy(version, None)
    tick()
    write(tmp_path / "new" / "storm.jpg", encoded(picture(999, "sandstorm")))
    import_folder(tmp_path / "new", Destination("another camera", "sandstorm"))
    for _ in range(3):
        tick()
    assert live.get(sample__path="storm.jpg").label == "sandstorm"
    assert Job.objects.filter(kind="score").count() == 2


def test_weather_that_arrives_later_is_scored_in_but_test_results_stay(dataset, without_forms):
    import_log("time,wind\n" + "\n".join(f"2024-05-{day:02} 10:30,{day}" for day in range(1, 11)))
    queue.enqueue(draft_run(dataset, "mmfn", "quick", epochs=1))
    work_off_queue()
    deploy(ModelVersion.objects.get(), None)
    tick()
    tested = list(Prediction.objects.filter(is_test=True).order_by("pk").values())
    import_log("time,wind\n" + "\n".join(f"2024-05-{day:02} 11:00,3" for day in range(1, 11)))
    tick()
    assert [one.weather_used for one in live.filter(sample__label="other")] == [{"wind_speed_ms": 3}] * 10
    assert list(Prediction.objects.filter(is_test=True).order_by("pk").values()) == tested


def test_a_lost_file_costs_only_its_own_prediction(version):
    lost = version.dataset.samples.first()
    lost.file_path.unlink()
    job = deploy(version, None).job
    tick()
    assert live.count() == 19
    assert lost.path in job.log.get().text


def test_a_failed_scoring_job_shows_on_the_dashboard_and_does_not_loop(version, viewer):
    (version.path / "model.safetensors").unlink()
    deploy(version, None)
    for _ in range(3):
        tick()
    assert Job.objects.filter(kind="score").get().status == "failed"
    assert "Scoring has stopped" in viewer.get("/monitor/").text
