"""What the demo does by itself that an admin would otherwise do."""

from webapp.jobs import queue
from webapp.jobs.models import ACTIVE, Job, Status
from webapp.monitoring.deployments import deploy
from webapp.monitoring.models import Deployment
from webapp.training.models import ModelVersion


def begin() -> None:
    if not Job.objects.filter(kind="build_demo", status__in=[*ACTIVE, Status.SUCCEEDED]).exists():
        queue.enqueue(queue.draft("build_demo", "Make the synthetic demo data", {}))


def deploy_first_models() -> None:
    for version in ModelVersion.objects.exclude(task__in=Deployment.objects.values("task")):
        deploy(version, user=None)
