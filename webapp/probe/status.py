"""What pages say about a dataset's probe."""

from typing import NamedTuple

from django.conf import settings

from ml.probe.lessons import MIN_LABELS
from webapp.jobs.models import Status
from webapp.probe.models import Probe
from webapp.samples.models import Dataset


class ProbeStatus(NamedTuple):
    text: str
    is_broken: bool = False


def probe_status(dataset: Dataset) -> ProbeStatus:
    probe = Probe.objects.filter(dataset=dataset).select_related("job").defer("plan").first()
    job = probe and probe.job
    if job and job.status == Status.FAILED:
        return ProbeStatus(f"The probe has stopped, and will try again. {job.error}", is_broken=True)
    parts = []
    if not settings.PROBE:
        parts.append("The probe is switched off on this server.")
    elif probe is None or probe.embedded_revision is None or (job and job.stage.endswith("to embed")):
        parts.append(
            f"The probe is still looking at the pictures{f': {job.stage}' if job and job.stage else ''}."
        )
    if probe and probe.learnt_from:
        parts.append(f"Suggestions come from {probe.learnt_from:,} labels.")
        if probe.tested_on:
            parts.append(f"They match {probe.right_on:,} of {probe.tested_on:,} labelled test images.")
    elif settings.PROBE:
        parts.append(f"Suggestions begin at {MIN_LABELS} labels of two classes, not counting test images.")
    return ProbeStatus(" ".join(parts))
