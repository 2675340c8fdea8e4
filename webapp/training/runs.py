from ml.errors import InputError
from ml.networks.catalog import NETWORKS
from webapp.accounts.models import User
from webapp.jobs import queue
from webapp.jobs.models import Job
from webapp.samples.models import Dataset
from webapp.training.snapshots import freeze

MAX_EPOCHS = 1000
MAX_SEED = 2**31 - 1


def draft_run(
    dataset: Dataset,
    model: str,
    preset: str = "",
    epochs: int | None = None,
    seed: int = 0,
    user: User | None = None,
) -> Job:
    """Freeze the labels and describe the job. Without a `preset`, the worker picks one for its hardware."""
    if not 0 <= seed <= MAX_SEED or (epochs is not None and not 1 <= epochs <= MAX_EPOCHS):
        raise InputError(f"Epochs must be from 1 to {MAX_EPOCHS}, and the seed from 0 to {MAX_SEED}.")
    parameters = {
        "snapshot": freeze(dataset).pk,
        "network": model,
        "preset": preset,
        "epochs": epochs,
        "seed": seed,
    }
    return queue.draft("train", f"Train {NETWORKS[model].title} on {dataset}", parameters, user)
