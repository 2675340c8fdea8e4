from contextlib import closing
from pathlib import Path

import numpy as np

from ml.networks.catalog import MOBILENET, Plan, ensemble_of
from ml.progress import silent
from ml.training.cache import EncodingCache
from ml.training.data import TrainingData
from ml.training.examples import Example
from ml.training.learning import new_network
from tests.ml.examples import make_splits


def test_the_oldest_encodings_are_forgotten_and_their_room_is_given_back(tmp_path):
    path, examples = tmp_path / "cache", [Example(Path(str(number))) for number in range(100)]
    for start in (0, 50):
        with closing(EncodingCache(path, max_bytes=30 * 20_000)) as cache:
            cache.put("part", examples[start : start + 50], np.ones((50, 10_000)))
            assert all(cache.has("part", one) for one in examples[start : start + 50])
    with closing(EncodingCache(path)) as cache:
        assert [one for one in examples if cache.has("part", one)] == examples[70:]
    assert path.stat().st_size < 35 * 20_000


def test_a_run_reads_on_while_another_empties_the_cache(tmp_path):
    plan, path = Plan("Light", "ensemble", "quick", ensemble_of(MOBILENET)), tmp_path / "cache"
    examples = make_splits(tmp_path / "images", train=10).train
    network = new_network(plan, examples, seed=0)

    def encodings(progress):
        data = TrainingData(network, plan.recipe, examples, {})
        with closing(EncodingCache(path)) as cache:
            data.load(cache, tmp_path, progress)
        return data.rows

    first = encodings(silent)
    assert np.array_equal(encodings(lambda step: EncodingCache(path, max_bytes=0).close()), first)
