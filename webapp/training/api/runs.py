from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status, viewsets
from rest_framework.request import Request
from rest_framework.response import Response

from ml.networks.catalog import AUTO_MINUTES, MODEL_CHOICES, PRESETS
from ml.studies.tables import PAPERS
from webapp.accounts.access import user_of
from webapp.accounts.models import Role
from webapp.core.api import validated
from webapp.jobs import queue
from webapp.jobs.api import JobSerializer
from webapp.jobs.models import Job
from webapp.samples.models import Dataset
from webapp.training.models import Study
from webapp.training.runs import draft_run, draft_study
from webapp.training.snapshots import SPLIT_CHOICES


def accepted(job: Job) -> Response:
    return Response(JobSerializer(job).data, status.HTTP_202_ACCEPTED)


class TrainingSerializer(serializers.Serializer):
    dataset = serializers.SlugRelatedField("name", queryset=Dataset.objects.all())
    preset = serializers.ChoiceField(
        PRESETS, required=False, help_text="Default: paper on a GPU, else quick."
    )
    epochs = serializers.IntegerField(required=False)
    seed = serializers.IntegerField(default=0)
    split = serializers.ChoiceField(SPLIT_CHOICES, default="groups")
    test_from = serializers.DateField(required=False, help_text="Split by time, and test from this day on.")


class RunSerializer(TrainingSerializer):
    model = serializers.ChoiceField(MODEL_CHOICES)
    folds = serializers.IntegerField(required=False, help_text="Also cross-validate in this many folds.")
    minutes = serializers.FloatField(required=False, help_text=f"For auto. Default: {AUTO_MINUTES}.")


class RunViewSet(viewsets.ViewSet):
    @extend_schema(request=RunSerializer, responses={202: JobSerializer})
    def create(self, request: Request) -> Response:
        """Launch a training run. When its job has succeeded, `result.model` is the new model's id."""
        return accepted(queue.enqueue(draft_run(**validated(RunSerializer, request), user=user_of(request))))


class NewStudySerializer(TrainingSerializer):
    paper = serializers.ChoiceField(list(PAPERS), required=False, help_text="Default: that of the task.")
    only = serializers.ListField(
        child=serializers.CharField(), required=False, help_text="Keys of tables, or titles of rows."
    )


class StudySerializer(serializers.ModelSerializer):
    dataset = serializers.CharField(source="snapshot.dataset.name")

    class Meta:
        model = Study
        fields = ["id", "dataset", "paper", "results", "job", "created_at"]


class StudyViewSet(viewsets.ReadOnlyModelViewSet):
    """A paper's tables as measured on a dataset, beside the published figures."""

    read_role = Role.VIEWER
    queryset = Study.objects.select_related("snapshot__dataset")
    serializer_class = StudySerializer

    @extend_schema(request=NewStudySerializer, responses={202: JobSerializer})
    def create(self, request: Request) -> Response:
        """Launch a study. When its job has succeeded, `result.study` is its id."""
        given = validated(NewStudySerializer, request)
        return accepted(queue.enqueue(draft_study(**given, user=user_of(request))))
