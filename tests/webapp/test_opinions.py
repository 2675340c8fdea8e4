"""Second opinions, disputes, setting aside, bulk labels and agreement."""

from collections import Counter
from uuid import uuid4

import pytest
from sklearn.metrics import cohen_kappa_score

from tests.pictures import write_classes
from tests.webapp.helpers import give, import_unlabelled, take, undo
from webapp.importing.images import Destination, import_folder
from webapp.labeling import agreement
from webapp.samples import tallies
from webapp.samples.models import Dataset, Sample
from webapp.training.snapshots import freeze


@pytest.fixture
def samples(tmp_path):
    return import_unlabelled(tmp_path, 12)


def state(sample):
    sample.refresh_from_db()
    return sample.status, sample.verdict


def give_batch(client, samples, label, **more):
    body = {"labels": [{"sample": one.pk, "label": label} for one in samples], **more}
    return client.post("/api/v1/label-batches/", body, "application/json")


def undo_batch(client, given):
    return client.post(f"/api/v1/label-batches/{given.json()['uuid']}/undo/")


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("cirrus", "cirrus", ("labelled", "cirrus")),
        ("cirrus", "mixed", ("disputed", "cirrus")),
        ("cirrus", "glare", ("disputed", "cirrus")),
        ("night", "cirrus", ("disputed", "cirrus")),
        ("night", "glare", ("unusable", "night")),
        ("cirrus", "later", ("labelled", "cirrus")),
        ("later", "mixed", ("labelled", "mixed")),
        ("later", "later", ("later", "later")),
    ],
)
def test_two_blind_opinions_stand_side_by_side(meteorologist, admin, samples, first, second, expected):
    give(meteorologist, samples[0], first, is_blind=True)
    give(admin, samples[0], second, is_blind=True)
    assert state(samples[0]) == expected


def test_changing_ones_own_mind_is_no_dispute(meteorologist, samples):
    for label in ("cirrus", "mixed"):
        give(meteorologist, samples[0], label, is_blind=True)
    assert (*state(samples[0]), samples[0].assurance) == ("labelled", "mixed", "single")


def test_a_decision_settles_a_dispute_and_undoing_it_opens_it_again(meteorologist, admin, samples):
    first = give(meteorologist, samples[0], "cirrus", is_blind=True)
    give(admin, samples[0], "mixed", is_blind=True)
    [disputed] = take(admin, source="disputed")
    assert (disputed["note"], disputed["is_blind"]) == ("Cirrus: meteorologist\nMixed: admin", False)
    decision = give(admin, samples[0], "cumulus")
    assert state(samples[0]) == ("labelled", "cumulus")
    undo(admin, decision)
    assert state(samples[0]) == ("disputed", "cirrus")
    undo(meteorologist, first)
    assert state(samples[0]) == ("labelled", "mixed")
    page = admin.get(f"/label/skies/images/{samples[0].pk}/").text
    assert (page.count(">Undone<"), page.count(">Counts<"), page.count("Blind second opinion")) == (2, 1, 1)


def test_a_stale_page_cannot_overrule_a_label_that_it_never_showed(meteorologist, admin, samples):
    give(admin, samples[0], "cirrus")
    [seen] = take(meteorologist, source="all", start=samples[0].pk, count=1)
    give(admin, samples[0], "mixed")
    give(meteorologist, samples[0], seen["label"], is_blind=seen["is_blind"], as_of=seen["as_of"])
    assert state(samples[0]) == ("disputed", "mixed")


def test_a_correction_is_one_opinion_and_only_a_confirmation_is_checked(meteorologist, samples):
    for label, assurance in (
        ("cirrus", "single"),
        ("mixed", "single"),
        ("mixed", "checked"),
        ("night", "single"),
    ):
        give(meteorologist, samples[0], label)
        assert Sample.objects.get(pk=samples[0].pk).assurance == assurance


def test_only_settled_classes_train(meteorologist, admin, tmp_path):
    import_folder(write_classes(tmp_path), Destination("frames", "sandstorm"))
    samples = list(Sample.objects.filter(label="other")[:3])
    give(admin, samples[0], "sandstorm", is_blind=True)
    give(admin, samples[1], "later")
    assert state(samples[1]) == ("labelled", "other"), "Putting off a review erases nothing"
    give(admin, samples[1], "night")
    give(admin, samples[2], "raindrops")
    frozen = {item.sample for item in freeze(Dataset.objects.get()).items.all()}
    assert frozen == set(Sample.objects.all()) - set(samples)


def test_a_batch_is_stored_once_and_undone_as_one(meteorologist, admin, samples):
    give(admin, samples[0], "mixed")
    uuid = str(uuid4())
    for _ in range(2):
        given = give_batch(meteorologist, samples[:5], "cirrus", uuid=uuid)
    assert (samples[1].labels.count(), Sample.objects.filter(label="cirrus").count()) == (1, 5)
    assert give_batch(meteorologist, samples[:5], "mixed", uuid=uuid).status_code == 400
    give(admin, samples[4], "cumulus")
    for _ in range(2):
        assert undo_batch(meteorologist, given).json() == {"undone": 4, "overruled": 1}
    assert [state(one)[1] for one in samples[:5]] == ["mixed", "", "", "", "cumulus"]


def test_a_batch_with_one_bad_label_stores_none_and_is_not_for_others_to_undo(meteorologist, admin, samples):
    assert give_batch(meteorologist, [*samples, Sample(pk=999)], "cirrus").status_code == 400
    assert not Sample.objects.exclude(status="open").exists()
    assert undo_batch(meteorologist, give_batch(admin, samples, "cirrus")).status_code == 400


def test_the_tallies_always_match_the_samples(meteorologist, admin, samples):
    undo_batch(admin, give_batch(admin, samples[:8], "night"))
    give_batch(admin, samples[2:9], "cirrus")
    give(meteorologist, samples[3], "mixed", is_blind=True)
    give(meteorologist, samples[10], "later")
    give(meteorologist, samples[11], "glare")
    counts = tallies.counts(Dataset.objects.get())
    assert counts.statuses == Counter(Sample.objects.values_list("status", flat=True))
    assert (counts.labels["cirrus"], counts.total) == (7, 12)


def test_agreement_matches_scikit_learn_and_outlasts_review(meteorologist, admin, samples):
    firsts = ["cirrus"] * 5 + ["mixed"] * 4 + ["cumulus"] * 2
    seconds = ["cirrus"] * 4 + ["mixed"] * 4 + ["cumulus"] * 2 + ["cirrus"]
    for sample, first, second in zip(samples, firsts, seconds, strict=False):
        give(meteorologist, sample, first, is_blind=True)
        undo(admin, give(admin, sample, "clear_sky", is_blind=True))
        give(admin, sample, second, is_blind=True)
    give(admin, samples[4], "cirrus")
    measured = agreement.measure(Dataset.objects.get())
    kappa = cohen_kappa_score(firsts, seconds)
    assert measured.overall == pytest.approx((11, 8 / 11, kappa))
    cirrus = cohen_kappa_score(*([one == "cirrus" for one in side] for side in (firsts, seconds)))
    assert measured.by_class["cirrus"] == pytest.approx((6, 4 / 6, cirrus))
    assert [(one.name, one.labels, one.score.kappa) for one in measured.by_person] == [
        ("admin", 11, pytest.approx(kappa)),
        ("meteorologist", 11, pytest.approx(kappa)),
    ]
    assert f'id="kappa">{kappa:.2f}<' in meteorologist.get("/label/skies/progress/").text


def test_kappa_has_no_value_where_chance_explains_all():
    assert agreement.score([("a", "a")] * 3) == (3, 1, None)
