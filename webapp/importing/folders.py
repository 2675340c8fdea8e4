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
    folders = [root, *path.split("/")[:-1]]
    names = list(map(letters, folders))
    split = next((SPLITS[folder.lower()] for folder in reversed(folders) if folder.lower() in SPLITS), "")
    depth = max((depth for depth, name in enumerate(names) if name and name not in SPLITS), default=0)
    label = class_named(folders[depth], task)
    if depth == 0:
        # A folder of frames for the sandstorm task is often called "sandstorm" whatever they show.
        return Placement("", split, root) if label == task.key else Placement(label, split, "")
    return Placement(label, split, "" if label else folders[depth])


def letters(name: str) -> str:
    return re.sub(r"[\W\d_]", "", name.lower())
