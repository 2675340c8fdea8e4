from django.db.models import QuerySet
from django_filters import rest_framework as filters

from webapp.samples.models import Sample


class SampleFilter(filters.FilterSet):
    dataset = filters.CharFilter("dataset__name")
    station = filters.CharFilter("station__name")
    label = filters.CharFilter()
    unlabelled = filters.BooleanFilter(method="filter_unlabelled")
    after = filters.NumberFilter("id", "gt", label="Only ids above this")

    def filter_unlabelled(self, samples: QuerySet[Sample], name: str, value: bool) -> QuerySet[Sample]:
        return samples.filter(label="") if value else samples.exclude(label="")
