from django.urls import include, path
from drf_spectacular.views import SpectacularAPIView
from rest_framework.routers import APIRootView, DefaultRouter

from webapp.accounts.api import UserViewSet
from webapp.accounts.models import Role
from webapp.audit.api import EntryViewSet
from webapp.gallery.api import ExportViewSet
from webapp.importing.api import ImportViewSet, LogImportViewSet, PackViewSet
from webapp.jobs.api import JobViewSet
from webapp.labeling.api import BatchViewSet, LabelViewSet
from webapp.labeling.queue_api import QueueViewSet
from webapp.monitoring.api.cameras import CameraViewSet
from webapp.monitoring.api.deployments import DeploymentViewSet
from webapp.monitoring.api.events import EventViewSet
from webapp.monitoring.api.frames import FrameViewSet
from webapp.monitoring.api.notices import ChannelViewSet, SilenceViewSet, TroubleViewSet
from webapp.monitoring.api.versions import DeletableVersionViewSet
from webapp.monitoring.api.videos import VideoViewSet
from webapp.samples.api import DatasetViewSet, SampleViewSet, StationViewSet
from webapp.satellite.api.experiments import ExperimentViewSet
from webapp.satellite.api.reconstructions import ReconstructionViewSet
from webapp.satellite.api.scenes import SceneViewSet
from webapp.satellite.api.sites import SiteViewSet
from webapp.serving import views
from webapp.training.api.predictions import PredictionViewSet
from webapp.training.api.runs import RunViewSet, StudyViewSet
from webapp.weather.api import ReadingViewSet


class ApiRoot(APIRootView):
    read_role = Role.VIEWER


api = DefaultRouter()
api.APIRootView = ApiRoot
api.include_format_suffixes = False
api.register("imports", ImportViewSet, basename="import")
api.register("packs", PackViewSet, basename="pack")
api.register("weather-imports", LogImportViewSet)
api.register("datasets", DatasetViewSet)
api.register("samples", SampleViewSet)
api.register("labels", LabelViewSet)
api.register("label-batches", BatchViewSet, basename="batch")
api.register("queue", QueueViewSet, basename="queue")
api.register("exports", ExportViewSet, basename="export")
api.register("stations", StationViewSet)
api.register("readings", ReadingViewSet)
api.register("runs", RunViewSet, basename="run")
api.register("studies", StudyViewSet)
api.register("jobs", JobViewSet)
api.register("models", DeletableVersionViewSet)
api.register("predictions", PredictionViewSet)
api.register("deployments", DeploymentViewSet)
api.register("cameras", CameraViewSet)
api.register("frames", FrameViewSet)
api.register("events", EventViewSet)
api.register("silences", SilenceViewSet)
api.register("troubles", TroubleViewSet)
api.register("channels", ChannelViewSet)
api.register("videos", VideoViewSet)
api.register("sites", SiteViewSet)
api.register("scenes", SceneViewSet)
api.register("reconstructions", ReconstructionViewSet)
api.register("experiments", ExperimentViewSet)
api.register("users", UserViewSet)
api.register("audit", EntryViewSet, basename="audit")

PAGE_APPS = (
    "accounts",
    "audit",
    "jobs",
    "samples",
    "labeling",
    "importing",
    "training",
    "gallery",
    "monitoring",
    "satellite",
    "serving",
)

urlpatterns = [
    path("", views.home, name="home"),
    path("healthz", views.healthz, name="healthz"),
    path("api/v1/", include((api.urls, "api"))),
    path("api/schema/", SpectacularAPIView.as_view(), name="schema"),
    path("api/docs/", views.api_docs, name="api-docs"),
    *(path("", include(f"webapp.{app}.urls")) for app in PAGE_APPS),
]
