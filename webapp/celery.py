import os

from celery import Celery

# Celery puts the working folder first on the path, where a user's own ml.py would shadow ours.
import ml  # noqa: F401

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "webapp.settings")

app = Celery("skysift", include=["webapp.jobs.tasks"])
app.config_from_object("django.conf:settings", namespace="CELERY")
