from django.db.models import Q, QuerySet
from django.forms import DateInput
from django_filters import rest_framework as filters

from webapp.audit.models import Entry


class EntryFilter(filters.FilterSet):
    search = filters.CharFilter(method="containing", label="Object or request")
    user = filters.CharFilter(label="By")
    action = filters.ChoiceFilter(choices=Entry.Action.choices, empty_label="Any")
    since = filters.DateFilter("time", "date__gte", label="From (UTC)", widget=DateInput({"type": "date"}))
    until = filters.DateFilter("time", "date__lte", label="To (UTC)", widget=DateInput({"type": "date"}))

    def containing(self, entries: QuerySet[Entry], name: str, text: str) -> QuerySet[Entry]:
        return entries.filter(Q(kind__icontains=text) | Q(name__icontains=text) | Q(request__icontains=text))

    class Meta:
        model = Entry
        fields: list[str] = []
