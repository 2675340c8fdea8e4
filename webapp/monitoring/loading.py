"""Opening a judge's model, in a worker or a command, never in the web process."""

from functools import cache

from django.conf import settings

from ml.training.model import Model
from webapp.monitoring.judges import Judge
from webapp.training.predicting import warm_model


def model_of(judge: Judge) -> Model:
    return warm_model(judge.version) if judge.version else _starter()


@cache
def _starter() -> Model:
    # Imported late, since a deployed model in ONNX form needs no torch.
    from ml.starter.model import load_starter

    return load_starter(settings.WEIGHTS_DIR)
