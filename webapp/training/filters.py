from django.db.models import F, QuerySet
from django_filters import rest_framework as filters

from webapp.training.models import Prediction


class PredictionFilter(filters.FilterSet):
    model = filters.NumberFilter("version_id")
    dataset = filters.CharFilter("sample__dataset__name")
    sample = filters.NumberFilter("sample_id")
    is_test = filters.BooleanFilter()
    truth = filters.CharFilter()
    label = filters.CharFilter()
    mistakes = filters.BooleanFilter(method="filter_mistakes")

    def filter_mistakes(self, rows: QuerySet[Prediction], name: str, value: bool) -> QuerySet[Prediction]:
        tested = rows.filter(is_test=True)
        return tested.exclude(label=F("truth")) if value else tested.filter(label=F("truth"))
