"""Writes a small synthetic data folder and its backup, which every later release must open.

Run `python -m tests.stored.write` once for each release. Never run it again for one that has been published.
"""

import os
import tarfile
import tempfile
import tomllib
from dataclasses import replace
from datetime import UTC, date, datetime
from pathlib import Path
from unittest.mock import patch

import django

HERE = Path(__file__).parent
LOG = "time,temperature,humidity\n" + "".join(f"2024-05-{day:02} 10:00,{day}.5,40\n" for day in range(1, 11))


def fill(inputs):
    from ml.networks.catalog import NETWORKS
    from ml.synthetic.satellite import write_series
    from tests.cameras import view
    from tests.pictures import encoded, write_classes, write_pictures
    from tests.webapp.helpers import import_log, work_off_queue
    from tests.webapp.live.helpers import add_camera
    from webapp.accounts.models import Role, User
    from webapp.importing.images import Destination, import_folder
    from webapp.labeling import labels
    from webapp.labeling.models import Label
    from webapp.monitoring import frames, verdicts
    from webapp.monitoring.analysis import Analysis
    from webapp.monitoring.deployments import deploy
    from webapp.monitoring.models import Event
    from webapp.samples import deletion
    from webapp.samples.models import Dataset
    from webapp.satellite import reconstructions
    from webapp.satellite.scenes import add_scenes
    from webapp.training.models import ModelVersion
    from webapp.training.runs import draft_run

    # None has a password.
    admin, meteorologist, _ = (User.objects.create_user(role, role=role) for role in reversed(Role.values))

    import_log(LOG)
    import_folder(write_classes(inputs / "storms"), Destination("storms", "sandstorm", "Kashgar", "UTC"))
    skies = write_pictures(inputs / "skies", "a.jpg", "b.jpg", "c.jpg")
    for name in ("skies", "spare"):
        import_folder(skies, Destination(name, "sky"))
    deletion.delete(Dataset.objects.get(name="spare"))
    for sample, key in zip(
        Dataset.objects.get(name="skies").samples.order_by("path"), ("cirrus", "night", "mixed"), strict=True
    ):
        last = labels.give(Label(sample=sample, label=key, author=meteorologist))
    labels.undo(last, meteorologist)

    presets = NETWORKS["macnn"].presets
    tiny = replace(presets["quick"], resize=72, crop=64, learning_rate=0.01, options={"channels": [2] * 4})
    with patch.dict(presets, quick=tiny), patch("ml.training.run.speed_up", lambda card, *rest: card):
        draft_run(Dataset.objects.get(name="storms"), "macnn", "quick", epochs=30, user=admin).save()
        work_off_queue()
    with patch("webapp.jobs.queue.send_waiting"):
        deploy(ModelVersion.objects.get(), admin)
        write_series(inputs / "series", date(2024, 6, 30), size=48)
        for path in (inputs / "series").iterdir():
            if not path.name.startswith(("2024-05-21", "2024-06-10")):
                path.unlink()
        clear, cloudy = add_scenes("Fields", inputs / "series").added
        reconstructions.launch(cloudy, [clear], admin)
        work_off_queue()

    camera, analysis = add_camera(persistence=2), Analysis()
    for minute in range(3):
        small = view("storm").resize((96, 72))
        frames.receive(camera, encoded(small), datetime(2024, 5, 11, 6, minute, 0, 123456, UTC))
        analysis.step()
    verdicts.act(Event.objects.get(), "confirm", meteorologist, "Synthetic: 沙尘暴")


def anonymous(member):
    member.uid = member.gid = 0
    member.uname = member.gname = ""
    return member


def main():
    release = tomllib.loads((HERE.parents[1] / "pyproject.toml").read_text())["project"]["version"]
    with tempfile.TemporaryDirectory() as scratch:
        data = Path(scratch, "data")
        for name in [name for name in os.environ if name.startswith("SKYSIFT_")]:
            del os.environ[name]
        os.environ.update(SKYSIFT_DATA_DIR=str(data), DJANGO_SETTINGS_MODULE="webapp.settings")
        django.setup()
        from django.db import connection

        from webapp.core import data_folder
        from webapp.safekeeping.backing_up import back_up
        from webapp.safekeeping.checking import record_checksums

        data_folder.migrate()
        fill(Path(scratch))
        record_checksums()
        back_up(Path(scratch, "backup.tar"))
        connection.close()
        # Packed together, their files take their room once. The secret key stays out.
        with tarfile.open(HERE / f"release_{release}.tar.xz", "w:xz") as tar:
            for name in ("data/skysift.sqlite3", "data/files", "backup.tar"):
                tar.add(Path(scratch, name), name, filter=anonymous)


if __name__ == "__main__":
    main()
