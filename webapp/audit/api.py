from rest_framework import mixins, serializers, viewsets

from webapp.audit.filters import EntryFilter
from webapp.audit.models import Entry


class AuditEntrySerializer(serializers.ModelSerializer):
    class Meta:
        model = Entry
        fields = [
            "id",
            "time",
            "user",
            "address",
            "request",
            "action",
            "kind",
            "object_id",
            "name",
            "changes",
        ]


class EntryViewSet(mixins.ListModelMixin, viewsets.GenericViewSet):
    """The audit trail, newest first: what admins did, changes of passwords and tokens, and sign-in locks."""

    queryset = Entry.objects.all()
    serializer_class = AuditEntrySerializer
    filterset_class = EntryFilter
