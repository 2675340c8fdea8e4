"""The probe's mathematics, on synthetic vectors."""

import numpy as np
import pytest
from sklearn.kernel_ridge import KernelRidge

from ml.probe import doubts, likeness
from ml.probe.lessons import Pictures, learn
from ml.probe.ridge import Head, sharpness_for


def clusters(targets, spread=0.05, seed=0):
    random = np.random.default_rng(seed)
    vectors = np.eye(768)[targets] + random.normal(0, spread, (len(targets), 768))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    return Pictures(vectors.astype(np.float32), np.arange(len(targets)) + 10_000 * seed)


def test_out_of_fold_scores_equal_real_refits_without_each_group():
    targets = np.arange(60) % 3
    pictures = Pictures(clusters(targets).vectors, np.arange(60) // 4)
    wanted = np.eye(3)[targets]
    scores = doubts.OutOfFold(pictures)(wanted)
    model = KernelRidge(alpha=doubts.PENALTY, kernel="rbf", gamma=sharpness_for(pictures.vectors))
    for group in range(15):
        held = pictures.groups == group
        model.fit(pictures.vectors[~held], wanted[~held] - 1 / 3)
        assert scores[held] == pytest.approx(model.predict(pictures.vectors[held]) + 1 / 3, abs=1e-3)


def test_wrong_labels_lead_the_ranking_even_when_their_copies_share_the_mistake():
    truths = np.arange(200) % 2 * 5
    pictures, labels = clusters(truths), truths.copy()
    pictures.vectors[[2, 4]], pictures.groups[[2, 4]] = pictures.vectors[0], 0
    wrong = [0, 2, 4, 11, 50]
    labels[wrong] = 5 - labels[wrong]
    rivals, leads = doubts.weigh_labels(pictures, labels)
    assert sorted(np.argsort(-leads)[:5]) == wrong
    assert (rivals[wrong] == truths[wrong]).all()


def test_the_first_questions_cover_every_kind_of_picture():
    kinds = np.repeat(np.arange(5), 40)
    head, order = learn(clusters(kinds[:0]), kinds[:0], 7, clusters(kinds, spread=0.02))
    assert head is None and set(kinds[order[:5]]) == set(range(5))
    assert sorted(order) == list(range(200))


def test_an_unseen_kind_is_asked_about_first_and_an_unseen_class_is_never_suggested():
    targets, kinds = np.arange(40) % 2, np.repeat([0, 1, 2], [90, 90, 20])
    pool = clusters(kinds, 0.02, seed=1)
    head, order = learn(clusters(targets, 0.02), targets, 7, pool)
    guesses = Head.from_bytes(head.to_bytes()).scores(pool.vectors).argmax(axis=1)
    assert kinds[order[0]] == 2
    assert (guesses[:180] == kinds[:180]).all() and set(guesses) == {0, 1}


def test_identical_pictures_do_not_break_the_fit():
    targets = np.arange(20) % 2
    same = clusters(targets * 0, spread=0)
    head, _ = learn(same, targets, 2, clusters(targets * 0, spread=0, seed=1))
    assert head.scores(same.vectors) == pytest.approx(0.5, abs=0.01)
    assert np.isfinite(doubts.weigh_labels(same, targets).leads).all()


def test_sketches_shortlist_the_nearest():
    vectors = clusters(np.zeros(500, int)).vectors
    sketches = b"".join(map(likeness.sketch, vectors))
    assert list(likeness.shortlist(sketches, likeness.sketch(vectors[123] + vectors[7] / 3), 1)) == [123]


def test_twins_must_match_in_colour_too():
    grey, ochre = bytes([128] * 192), bytes([140, 128, 110] * 64)
    assert likeness.are_twins(0.99, grey, grey)
    assert not likeness.are_twins(0.99, grey, ochre) and not likeness.are_twins(0.8, grey, grey)
