"""A model as one zip file, for another installation. It holds weights and text, and nothing that runs."""

import shutil
import tempfile
import zipfile
from pathlib import Path, PurePosixPath
from typing import IO

from django.core.files import File
from django.template.loader import render_to_string

from ml.errors import InputError
from ml.files import unzipping
from ml.networks.catalog import TRAINABLE, Recipe
from ml.tasks import TASKS
from ml.training.card import CARD_FILE, ONNX_FILE, WEIGHTS_FILE, Card, damaged
from webapp.accounts.models import User
from webapp.jobs import queue
from webapp.jobs.models import Job
from webapp.samples.models import Dataset
from webapp.training.models import ModelVersion, Split
from webapp.training.snapshots import freeze

UPLOADED, SEEN_FILE, CARD_TEXT = "uploaded.zip", "pictures-seen.txt", "README.md"
MAX_BYTES = {CARD_FILE: 50_000_000, WEIGHTS_FILE: 2_000_000_000, SEEN_FILE: 200_000_000}
NOT_AN_ARCHIVE = "This is not a whole model archive. Send the zip file that a model's page offers."


def card_text(version: ModelVersion) -> str:
    text = render_to_string("training/card.md", {"version": version, "metrics": version.card["metrics"]})
    # Markdown viewers would take a tag in someone's name for HTML.
    return text.replace("<", "&lt;")


def pack(version: ModelVersion) -> IO[bytes]:
    """A temporary file, which goes when it is closed."""
    file = tempfile.TemporaryFile(dir=version.path)  # noqa: SIM115
    with zipfile.ZipFile(file, "w") as archive:
        for name in (CARD_FILE, WEIGHTS_FILE):
            archive.write(version.path / name, name)
        archive.writestr(CARD_TEXT, card_text(version))
        archive.writestr(SEEN_FILE, "\n".join(sorted(_seen_by(version))), zipfile.ZIP_DEFLATED)
    file.seek(0)
    return file


def onnx_file(version: ModelVersion) -> Path:
    if not version.has_onnx:
        raise InputError(f"{version} has no ONNX form yet. Have it timed on this machine, which makes one.")
    return version.path / ONNX_FILE


def launch_upload(file: File, dataset: Dataset | None = None, user: User | None = None) -> Job:
    """What can be told from the card is refused at once."""
    with tempfile.TemporaryDirectory() as folder:
        _extract(file, [CARD_FILE], Path(folder))
        card, task = _checked_card(Path(folder))
    if dataset and dataset.task != task:
        raise InputError(f"The model is for the {task} task, but {dataset} is for the {dataset.task} task.")
    parameters = {"snapshot": freeze(dataset, to_train=False).pk if dataset else None}
    job = queue.draft("receive_model", f"Add an uploaded {TRAINABLE[card.network].title}", parameters, user)
    return queue.enqueue_with_files(job, {UPLOADED: file})


def unpack(path: Path, folder: Path) -> tuple[Card, str]:
    """Gives the card and the task."""
    folder.mkdir(exist_ok=True)
    with path.open("rb") as file:
        _extract(file, list(MAX_BYTES), folder)
    return _checked_card(folder)


def pictures_seen(folder: Path) -> set[str]:
    """The hashes of the pictures that an uploaded model has learnt from."""
    return set((folder / SEEN_FILE).read_text("ascii", errors="replace").split())


def _seen_by(version: ModelVersion) -> set[str]:
    if version.is_uploaded or version.snapshot is None:
        return pictures_seen(version.path)
    return set(version.snapshot.items.exclude(split=Split.TEST).values_list("sample__sha256", flat=True))


def _extract(file: IO[bytes] | File, names: list[str], folder: Path) -> None:
    """Entries are found by their last name, since people unpack an archive and zip its folder again."""
    with unzipping(NOT_AN_ARCHIVE), zipfile.ZipFile(file) as archive:
        for wanted in MAX_BYTES:
            entries = [one for one in archive.infolist() if PurePosixPath(one.filename).name == wanted]
            if len(entries) != 1 or entries[0].file_size > MAX_BYTES[wanted]:
                raise InputError(f"{NOT_AN_ARCHIVE} It needs one {wanted}, of a model's size.")
            if wanted in names:
                with archive.open(entries[0]) as source, (folder / wanted).open("wb") as copy:
                    shutil.copyfileobj(source, copy)


def _checked_card(folder: Path) -> tuple[Card, str]:
    card = Card.load(folder)
    try:
        Recipe(**card.recipe), TRAINABLE[card.network]
        [task] = (key for key, one in TASKS.items() if {*card.classes} <= {*one.class_keys})
    except (TypeError, KeyError, ValueError) as error:
        raise damaged(error) from None
    return card, task
