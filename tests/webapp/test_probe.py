"""The background job on real DINOv2 weights, and what the queue and training make of its work."""

from datetime import timedelta

import numpy as np
import pytest
from django.utils import timezone
from PIL import Image

from ml.errors import InputError
from ml.progress import silent
from tests.pictures import encoded, patterned, write
from tests.webapp.helpers import give, import_unlabelled, take, work_off_queue
from webapp.importing.images import Destination, import_folder
from webapp.jobs import queue
from webapp.jobs.models import Job
from webapp.jobs.runner import run_here
from webapp.probe import fitting, handlers
from webapp.probe.models import Embedding, Probe
from webapp.probe.upkeep import draft_check, refresh_probes
from webapp.samples.models import Dataset, Sample
from webapp.training.models import ModelVersion
from webapp.training.runs import draft_run
from webapp.training.snapshots import freeze

CLASSES = ("cumulus", "cirrus")


def catch_up():
    Job.objects.update(finished_at=timezone.now() - timedelta(hours=1))
    refresh_probes()
    work_off_queue()


def truth(one):
    return (one["path"] if isinstance(one, dict) else one.path).split("/")[-1].split("_")[0]


@pytest.fixture
def learnt(tmp_path):
    """24 labels from folders, one of them wrong; 20 unlabelled; and three copies saved at another size."""
    for number in range(44):
        key = CLASSES[number % 2]
        folder = "cirrus" if number == 0 else key if number < 24 else "new"
        write(tmp_path / folder / f"{key}_{number}.png", encoded(patterned(number, key), "PNG"))
    for original, copy in [
        ("cumulus/cumulus_2", "new"),
        ("new/cirrus_25", "new"),
        ("cirrus/cirrus_3", "mixed"),
    ]:
        with Image.open(tmp_path / f"{original}.png") as picture:
            write(
                tmp_path / copy / f"{original.split('/')[1]}_copy.png",
                encoded(picture.resize((320, 320)), "PNG"),
            )
    import_folder(tmp_path, Destination("skies", "sky"))
    # Lots come from the files' bytes, which may differ with the version of zlib.
    Sample.objects.update(is_reserved=False)
    Sample.objects.filter(path__regex=r"_(2[0-3]|4[0-3])\.png").update(is_reserved=True)
    catch_up()
    return {str(sample).removesuffix(".png"): sample for sample in Sample.objects.all()}


def test_the_probe_suggests_orders_and_doubts(learnt, meteorologist):
    probe = Probe.objects.get()
    assert (probe.job.status, probe.learnt_from, probe.tested_on, probe.right_on) == ("succeeded", 21, 4, 4)

    # No test picture, no copy of a labelled picture, and one of the two unlabelled twins.
    planned = {name for name, sample in learnt.items() if sample.pk in probe.plan}
    assert len(planned) == 16 and "cumulus_2_copy" not in planned
    assert len(planned & {"cirrus_25", "cirrus_25_copy"}) == 1

    like = take(meteorologist, source="like", sample=learnt["cirrus_25"].pk, count=8)
    assert [one["id"] for one in like[:2]] == [learnt["cirrus_25"].pk, learnt["cirrus_25_copy"].pk]
    assert set(map(truth, like)) == {"cirrus"}

    wrong = {
        (one["path"], one["suggestion"]) for one in take(meteorologist, source="wrong", count=2, hold=False)
    }
    assert wrong == {("cirrus/cumulus_0.png", "cumulus"), ("mixed/cirrus_3_copy.png", "cirrus")}
    twins = take(meteorologist, source="twins", hold=False)
    assert {one["id"] for one in twins} == {learnt["cirrus_3"].pk, learnt["cirrus_3_copy"].pk}
    give(meteorologist, learnt["cirrus_3_copy"], "cirrus")
    give(meteorologist, learnt["cumulus_0"], "cirrus")
    assert take(meteorologist, source="twins") == []
    assert not {one["path"] for one in take(meteorologist, source="wrong")} & {path for path, _ in wrong}

    for source in ("next", "time", "similarity", "suggestion"):
        served = take(meteorologist, source=source, count=60, hold=False)
        reserved = set(Sample.objects.filter(is_reserved=True).values_list("pk", flat=True))
        assert len(served) == 22
        assert [one["suggestion"] for one in served] == [
            "" if one["id"] in reserved else truth(one) for one in served
        ]
    runs = [truth(one) for one in take(meteorologist, source="similarity", count=60)]
    assert sum(map(str.__ne__, runs, runs[1:], strict=False)) <= 2


def test_new_labels_refit_and_train_without_embedding_again(
    learnt, meteorologist, monkeypatch, without_forms
):
    monkeypatch.setattr(handlers, "warm_embedder", None)
    sample = learnt["cumulus_24"]
    give(meteorologist, sample, "cumulus", is_blind=True, suggestion="cumulus")
    catch_up()
    assert (Probe.objects.get().learnt_from, Job.objects.get().status) == (22, "succeeded")
    assert (
        meteorologist.get(f"/api/v1/labels/?sample={sample.pk}").json()["results"][0]["suggestion"]
        == "cumulus"
    )

    sample.file_path.unlink()
    queue.enqueue(draft_run(sample.dataset, "probe"))
    work_off_queue()
    version = ModelVersion.objects.get()
    tested = {item.sample for item in version.snapshot.items.filter(split="test")}
    assert tested == set(Sample.objects.filter(is_reserved=True, status="labelled"))
    assert (version.snapshot.split_method, version.card["metrics"]["accuracy"]) == ("drawn", 1)


def test_labels_beside_suggestions_are_never_a_test(dataset, meteorologist):
    give(meteorologist, dataset.samples.first(), "other", suggestion="other")
    with pytest.raises(InputError, match="No test image"):
        freeze(dataset)


def lots(clocks):
    dataset = Dataset.objects.get_or_create(name="skies", task="sky")[0]
    first = Sample.objects.count()
    Sample.objects.bulk_create(
        Sample(dataset=dataset, sha256=f"{number:064}", clock=clock)
        for number, clock in enumerate(clocks, first)
    )
    fitting.draw_lots(dataset)
    return np.array(Sample.objects.order_by("pk").values_list("is_reserved", flat=True))


def test_a_fifth_is_kept_for_testing_in_whole_days_and_for_good():
    one_day = lots(["2024-01-01T10:00"] * 500)
    assert one_day.mean() == pytest.approx(0.2, abs=0.05)
    days = [
        f"{np.datetime64('2024-02-01') + np.timedelta64(day, 'D')}T10:00"
        for day in range(300)
        for _ in range(5)
    ]
    before, by_day = np.split(lots(days), [500])
    assert (before == one_day).all() and by_day.mean() == pytest.approx(0.2, abs=0.06)
    assert set(by_day.reshape(300, 5).sum(axis=1)) == {0, 5}


def test_a_test_folder_takes_the_place_of_the_draw(dataset):
    Sample.objects.update(is_reserved=True)
    Sample.objects.filter(pk=dataset.samples.first().pk).update(split="test")
    fitting.draw_lots(dataset)
    assert list(dataset.samples.order_by("pk").values_list("is_reserved", flat=True)) == [True] + [False] * 19


def test_without_weights_labelling_goes_on_and_the_page_says_why(tmp_path, settings, meteorologist):
    import_unlabelled(tmp_path, 3)
    settings.WEIGHTS_DIR = tmp_path
    catch_up()
    refresh_probes()
    assert Job.objects.get().status == "failed"
    assert "SKYSIFT_WEIGHTS_DIR" in meteorologist.get("/label/skies/").text
    assert len(take(meteorologist)) == 3

    settings.WEIGHTS_DIR = None
    Sample.objects.first().file_path.unlink()
    catch_up()
    assert (Job.objects.get().status, Embedding.objects.count()) == ("succeeded", 2)


def test_a_command_does_not_give_way_to_queued_jobs(tmp_path, monkeypatch):
    dataset = import_unlabelled(tmp_path, 20)[0].dataset
    refresh_probes()
    monkeypatch.setattr(handlers, "SECONDS_PER_TURN", 0.05)
    assert run_here(draft_check(dataset), silent).status == "succeeded" and Embedding.objects.count() == 20
