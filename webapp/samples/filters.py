from django.db.models import QuerySet
from django_filters import rest_framework as filters

from webapp.samples.models import Dataset, Sample


class SampleFilter(filters.FilterSet):
    dataset = filters.CharFilter(method="filter_dataset")
    station = filters.CharFilter("station__name")
    label = filters.CharFilter()
    unlabelled = filters.BooleanFilter(method="filter_unlabelled")
    after = filters.NumberFilter("id", "gt", label="Only ids above this")

    def filter_dataset(self, samples: QuerySet[Sample], name: str, value: str) -> QuerySet[Sample]:
        # Without a join, the index gives the samples in order.
        return samples.filter(dataset=Dataset.objects.filter(name=value).values("pk")[:1])

    def filter_unlabelled(self, samples: QuerySet[Sample], name: str, value: bool) -> QuerySet[Sample]:
        return samples.filter(label="") if value else samples.exclude(label="")
