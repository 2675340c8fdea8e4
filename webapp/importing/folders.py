"""What a picture's folders say about its class and its side of the split."""

import re
from typing import NamedTuple

from ml.tasks import Task

SPLITS = {
    **dict.fromkeys(("train", "training", "val", "valid", "validation"), "train"),
    **dict.fromkeys(("test", "testing"), "test"),
}


class Placement(NamedTuple):
    label: str
    split: str
    # The folder that stood where a class folder would, if it names no class.
    unknown_folder: str


def class_named(name: str, task: Task) -> str:
    """The key of the class that a folder or a cell names, or nothing."""
    squashed = letters(name)
    # ST01 is a station, not stratus.
    if len(squashed) == 2 and re.search(r"[^\W\d_].*\d", name):
        return ""
    return next((one.key for one in task.classes if squashed in (letters(one.key), *one.folder_names)), "")


def place(path: str, root: str, task: Task) -> Placement:
    """`path` is relative to the imported folder, which is called `root`.

    The class is named by the innermost folder that is neither a split nor a number such as a date.
    """
    # Dahua's "jpg" and "dav" say nothing, and nor does a zip's name unless it is a class or a split.
    inner = (one for one in path.split("/")[:-1] if one not in ("jpg", "dav"))
    folders = [root, *filter(None, (_unzipped(one, task) for one in inner))]
    names = list(map(letters, folders))
    split = next((SPLITS[folder.lower()] for folder in reversed(folders) if folder.lower() in SPLITS), "")
    depth = max((depth for depth, name in enumerate(names) if name and name not in SPLITS), default=0)
    label = class_named(folders[depth], task)
    # Such numbers are classes, but data sets count from 0 or from 1, and in any order.
    numbered = [one for one in folders[depth + 1 :] if one.lower() not in SPLITS]
    if not label and len(numbered) == 1 and len(numbered[0]) <= 2:
        return Placement("", split, numbered[0])
    if depth == 0:
        # A folder of frames for the sandstorm task is often called "sandstorm" whatever they show.
        return Placement("", split, root) if label == task.key else Placement(label, split, "")
    return Placement(label, split, "" if label else folders[depth])


def _unzipped(folder: str, task: Task) -> str:
    stem = re.sub(r"\.zip$", "", folder, flags=re.I)
    return stem if stem == folder or stem.lower() in SPLITS or class_named(stem, task) else ""


def letters(name: str) -> str:
    return re.sub(r"[\W\d_]", "", name.lower())
