from collections import Counter

import numpy as np

from ml.cloud_removal.paper import patterns
from ml.cloud_removal.paper.patterns import MAX_COMMON_FITS, assign
from ml.cloud_removal.survey import Tally


def plan_fits(clear, gaps, wanted):
    return patterns.plan_fits(Tally(clear, gaps), wanted)


def test_each_gap_uses_all_the_references_that_are_clear_there():
    fits = plan_fits(Counter({0b11: 500}), Counter({0b01: 50, 0b11: 10, 0b00: 5}), wanted=100)
    assert fits == [0b11, 0b01]
    assert assign(np.array([0b11, 0b01, 0b10, 0]), fits).tolist() == [0, 1, -1, -1]


def test_a_reference_that_would_starve_the_fit_is_dropped():
    assert plan_fits(Counter({0b111: 30, 0b101: 900}), Counter({0b111: 50}), wanted=100) == [0b101]


def test_a_reference_with_nothing_to_train_on_is_never_used():
    assert plan_fits(Counter({0b01: 500, 0b11: 3}), Counter({0b10: 50}), wanted=100) == []


def test_few_fits_reach_every_gap_among_thousands_of_patterns():
    random = np.random.default_rng(0)
    clear, gaps = random.integers(1, 2**12, (2, 5000))
    fits = plan_fits(Counter(clear.tolist()), Counter(gaps.tolist()), wanted=100)
    assert len(fits) <= MAX_COMMON_FITS + 12
    assert (assign(gaps, fits) >= 0).all()
