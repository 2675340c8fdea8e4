from datetime import date

import pytest
from django.core.files.base import ContentFile
from django.db import connection
from django.test import Client

from ml.synthetic.satellite import write_series
from tests.pictures import write_classes
from tests.webapp.helpers import work_off_queue
from webapp.accounts.models import Role, User
from webapp.core import data_folder
from webapp.importing.images import Destination, import_folder
from webapp.jobs import queue
from webapp.samples.models import Dataset
from webapp.satellite import reconstructions
from webapp.satellite.models import Reconstruction
from webapp.satellite.scenes import add_scenes
from webapp.training.models import ModelVersion
from webapp.training.runs import draft_run


@pytest.fixture(scope="session")
def django_db_setup(django_db_setup, django_db_blocker):
    """Paired with the data folder now, as a test's transaction would undo half of that."""
    with django_db_blocker.unblock():
        data_folder.migrate()


@pytest.fixture(autouse=True)
def storage(db, settings, tmp_path_factory):
    settings.MEDIA_ROOT = tmp_path_factory.mktemp("files")
    settings.ENCODING_CACHE = settings.MEDIA_ROOT / "encodings"


@pytest.fixture(autouse=True)
def ids_from_one(db):
    """As on SQLite. PostgreSQL does not roll its sequences back."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(
                "SELECT setval(oid, 1, "
                "false) FROM pg_class WHERE relkind = 'S' AND relname !~ '^(django|auth)_'"
            )


def signed_in(role):
    client = Client()
    client.user = User.objects.create_user(role.value, role=role)
    client.force_login(client.user)
    return client


@pytest.fixture
def viewer():
    return signed_in(Role.VIEWER)


@pytest.fixture
def meteorologist():
    return signed_in(Role.METEOROLOGIST)


@pytest.fixture
def admin():
    return signed_in(Role.ADMIN)


@pytest.fixture
def dataset(tmp_path):
    import_folder(write_classes(tmp_path / "frames"), Destination("frames", "sandstorm", "Kashgar", "UTC"))
    return Dataset.objects.get(name="frames")


@pytest.fixture
def version(dataset, without_forms):
    queue.enqueue(draft_run(dataset, "macnn", "quick", epochs=4))
    work_off_queue()
    return ModelVersion.objects.get()


@pytest.fixture
def series(tmp_path):
    write_series(tmp_path / "series", date(2024, 6, 30), size=48)
    return {
        path.name: ContentFile(path.read_bytes(), path.name)
        for path in sorted((tmp_path / "series").iterdir())
    }


@pytest.fixture
def scenes(series, tmp_path):
    """Five dates, of which the second has a little cloud and the third a lot."""
    return add_scenes("Fields", tmp_path / "series").added


@pytest.fixture
def reconstruction(scenes):
    reconstructions.launch(scenes[2], scenes[:1], user=None)
    work_off_queue()
    return Reconstruction.objects.get()
