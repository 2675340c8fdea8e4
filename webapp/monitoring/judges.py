"""Which model judges a task's frames. Free of torch."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from django.urls import reverse

from ml.networks.catalog import NETWORKS, NetworkEntry
from ml.tasks import SANDSTORM
from webapp.monitoring.models import STARTER, Deployment
from webapp.training.models import ModelVersion


@dataclass(frozen=True)
class Judge:
    """A model version, or else the starter."""

    version: ModelVersion | None

    @classmethod
    def numbered(cls, model_id: int) -> Self:
        return cls(None if model_id == STARTER else ModelVersion.objects.get(pk=model_id))

    def __str__(self) -> str:
        return str(self.version or "the starter model")

    @property
    def title(self) -> str:
        return str(self.version or "Starter model")

    def get_absolute_url(self) -> str:
        return self.version.get_absolute_url() if self.version else reverse("starter")

    @property
    def model_id(self) -> int:
        return self.version.pk if self.version else STARTER

    def is_deleted(self) -> bool:
        return bool(self.version) and not ModelVersion.objects.filter(pk=self.model_id).exists()

    @property
    def network(self) -> NetworkEntry:
        return self.version.network if self.version else NETWORKS["ensemble"]

    @property
    def attention_meaning(self) -> str:
        return (self.network if self.version else NETWORKS["probe"]).attention_meaning

    def describe_attention(self, maps: np.ndarray) -> dict[str, Any]:
        """All that is needed to draw them, ready for JSON."""
        return {
            "maps": self.network.named_maps(maps),
            "unit": self.network.attention_unit,
            "seen": self.version.share_seen if self.version else 1,
        }


def judges() -> dict[str, Judge]:
    """By task. The sky has none until a model is deployed."""
    deployed = {one.task: Judge(one.version) for one in Deployment.objects.select_related("version")}
    return {SANDSTORM.key: Judge(None), **deployed}
