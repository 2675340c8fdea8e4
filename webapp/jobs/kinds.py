"""The kinds of job. Handlers are named, not imported: they load torch, which the web process must not."""

from typing import NamedTuple

# A long job gets a fresh process, which can be killed and gives its memory back.
LONG = "long"
# A short job runs in the worker itself, which keeps models loaded.
SHORT = "short"
# Like a short job, but it may go on for hours, so it has its own worker and only spare processor time.
BACKGROUND = "background"
QUEUES = (LONG, SHORT, BACKGROUND)


class Kind(NamedTuple):
    queue: str
    handler: str


KINDS = {
    "train": Kind(LONG, "webapp.training.handlers:train_model"),
    "study": Kind(LONG, "webapp.training.study_handlers:study"),
    "study_row": Kind(LONG, "webapp.training.study_handlers:study_row"),
    "receive_model": Kind(LONG, "webapp.training.handlers:receive_model"),
    "speed_up": Kind(LONG, "webapp.training.handlers:speed_up_model"),
    "try_pictures": Kind(SHORT, "webapp.training.predicting:try_pictures"),
    "remove_clouds": Kind(LONG, "webapp.satellite.handlers:reconstruct"),
    "cloud_experiment": Kind(LONG, "webapp.satellite.handlers:experiment"),
    "import_scenes": Kind(BACKGROUND, "webapp.satellite.uploads:import_scenes"),
    "score": Kind(SHORT, "webapp.monitoring.handlers:score_images"),
    "import_pack": Kind(BACKGROUND, "webapp.importing.packs:import_pack"),
    "scan_video": Kind(BACKGROUND, "webapp.monitoring.scanning:scan_upload"),
    "probe": Kind(BACKGROUND, "webapp.probe.handlers:learn_from_labels"),
    "build_demo": Kind(SHORT, "webapp.demo.handlers:build_demo"),
}
