from decimal import Decimal

from django.db.models import F, FloatField, QuerySet
from django.db.models.fields.json import KT
from django.db.models.functions import Cast, Coalesce, Greatest
from django_filters import rest_framework as filters

from ml.tasks import CLASSES
from webapp.training.models import Prediction


def _probability(key: str) -> Coalesce:
    return Coalesce(Cast(KT(f"probabilities__{key}"), FloatField()), 0.0)


class PredictionFilter(filters.FilterSet):
    model = filters.NumberFilter("version_id")
    dataset = filters.CharFilter("sample__dataset__name")
    sample = filters.NumberFilter("sample_id")
    is_test = filters.BooleanFilter()
    truth = filters.CharFilter()
    label = filters.CharFilter()
    mistakes = filters.BooleanFilter(method="filter_mistakes")
    station = filters.CharFilter("sample__station__name")
    confidence_min = filters.NumberFilter(method="filter_probability")
    confidence_max = filters.NumberFilter(method="filter_probability")
    sandstorm_min = filters.NumberFilter(method="filter_probability")

    def filter_probability(
        self, rows: QuerySet[Prediction], name: str, value: Decimal
    ) -> QuerySet[Prediction]:
        kind, end = name.split("_")
        share = Greatest(*map(_probability, CLASSES)) if kind == "confidence" else _probability(kind)
        return rows.alias(share=share).filter(
            **{"share__gte" if end == "min" else "share__lte": float(value)}
        )

    def filter_mistakes(self, rows: QuerySet[Prediction], name: str, value: bool) -> QuerySet[Prediction]:
        tested = rows.filter(is_test=True)
        return tested.exclude(label=F("truth")) if value else tested.filter(label=F("truth"))
