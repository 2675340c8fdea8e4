from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageEnhance, ImageOps

from ml.errors import InputError
from ml.images import decode
from ml.training.copies import Thumbprints, thumbprint
from ml.training.examples import Example
from ml.training.splits import folds_of, hold_out, latest
from tests.pictures import encoded, scene, write


def test_groups_are_held_out_whole_and_each_class_in_proportion():
    labels = ["a", "a", "a", "b"] * 50
    groups = [str(index // 4) for index in range(200)]
    held, ungrouped = hold_out(labels, groups, 0.2, leave=1)
    assert (Counter(labels[index] for index in held), ungrouped) == ({"a": 30, "b": 10}, set())
    assert not {groups[index] for index in held} & {groups[i] for i in range(200) if i not in held}


def test_only_a_class_that_lies_in_one_group_is_drawn_one_by_one():
    labels, groups = ["rare"] * 10 + ["usual"] * 20, ["0"] * 10 + list("0123456789") * 2
    held, ungrouped = hold_out(labels, groups, 0.2, leave=1)
    assert (Counter(labels[index] for index in held), ungrouped) == ({"rare": 2, "usual": 4}, {"rare"})
    assert len({groups[index] for index in held if labels[index] == "usual"}) == 2


def test_a_rare_class_keeps_enough_to_train_on():
    labels = ["a"] * 10 + ["b"] * 3 + ["c"] * 2
    held, _ = hold_out(labels, list(map(str, range(15))), 0.2, leave=2)
    assert Counter(labels[index] for index in held) == {"a": 2, "b": 1}


@pytest.mark.parametrize("seed", range(5))
def test_sides_stay_and_groups_stay_whole_however_the_data_grow(seed):
    random = np.random.default_rng(seed)
    labels, groups = (
        list(random.choice(list("abc"), 900)),
        [str(random.integers(n // 3, n // 3 + 60)) for n in range(900)],
    )
    settled = {}
    for size in range(150, 901, 150):
        held, ungrouped = hold_out(labels[:size], groups[:size], 0.2, 1, settled)
        assert not ungrouped and all((index in held) == side for index, side in settled.items())
        settled = {index: index in held for index in range(size)}
        assert len({(groups[index], side) for index, side in settled.items()}) == len(set(groups[:size]))
    assert len(held) == pytest.approx(180, abs=30)


def test_the_latest_pictures_are_held_out_by_whole_days():
    times = [f"2024-05-{day:02}T{hour}:00" for day in range(10, 0, -1) for hour in (10, 11, 12)]
    assert latest(["a"] * 30, times, 0.15) == set(range(6))


def test_folds_test_every_picture_once_and_never_part_a_group():
    examples = [Example(Path(str(n)), label="ab"[n % 3 > 0], group=str(n // 5)) for n in range(100)]
    folds = folds_of(examples, 4)
    assert sorted(int(one.path.name) for fold in folds for one in fold.test) == list(range(100))
    for fold in folds:
        train, validation, test = ({one.group for one in part} for part in vars(fold).values())
        assert len(train | validation | test) == len(train) + len(validation) + len(test) == 20
        assert len(test) == 5
    with pytest.raises(InputError, match="21 folds"):
        folds_of(examples, 21)


def copies(pictures):
    everyone = range(len(pictures))
    return {
        tuple(sorted(pair))
        for pair in Thumbprints(list(map(thumbprint, pictures))).copies(everyone, everyone)
    }


@pytest.mark.parametrize(
    "edit",
    [
        lambda picture: picture.resize((90, 70)),
        lambda picture: ImageEnhance.Brightness(picture).enhance(1.1),
        lambda picture: ImageOps.crop(picture, 6),
        ImageOps.mirror,
    ],
)
def test_an_edited_copy_is_found_among_other_scenes(edit, tmp_path):
    scenes = [scene(seed) for seed in range(40)]
    copy = decode(write(tmp_path / "copy.jpg", encoded(edit(scenes[7]), quality=40)))
    assert copies([*scenes, copy]) == {(7, 40)}


def test_bursts_of_frames_join_into_one_family():
    frames = [scene(0).crop((shift, 0, 140 + shift, 120)) for shift in (0, 3, 6) for _ in range(5)]
    prints = Thumbprints([thumbprint(one) for one in (*frames, scene(1))])
    assert sorted(map(len, prints.families(range(16)))) == [1, 15]


def test_blank_pictures_and_one_scene_in_other_weather_are_no_copies():
    dusty = Image.blend(scene(0), Image.new("RGB", scene(0).size, (200, 150, 80)), 0.5)
    assert (
        copies([scene(0), dusty, *(Image.new("RGB", (64, 64), (level,) * 3) for level in (0, 90, 91))])
        == set()
    )


def test_the_real_photos_hold_copies_under_other_classes(sample_data):
    paths = sorted((sample_data / "sky/train").glob("*/*"))
    pairs = copies([decode(path, 64) for path in paths])
    misfiled = {row for pair in pairs if paths[pair[0]].parent != paths[pair[1]].parent for row in pair}
    # About 8% of CCSN's photos are known to have a copy under another genus.
    assert len(misfiled) / len(paths) == pytest.approx(0.08, abs=0.02) and len(pairs) < 130
