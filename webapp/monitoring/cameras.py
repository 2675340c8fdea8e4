"""Setting cameras up: the one path behind the form and the API."""

from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import transaction

from ml.errors import InputError
from ml.monitoring.sight import check_mask
from webapp.accounts.models import Token
from webapp.monitoring.models import Camera, Source, Watch
from webapp.monitoring.sources import addresses
from webapp.weather.stations import station_named
from webapp.weather.zones import zone_named

SCHEMES = {Source.SNAPSHOT: ("http", "https"), Source.MJPEG: ("http", "https"), Source.RTSP: ("rtsp",)}
SECRETS = ("address", "username", "password")


def configure(camera: Camera, changes: dict[str, Any]) -> Camera:
    """Check and apply `changes`, without saving. A secret that is left empty stays as it is."""
    if camera.pk and changes.get("task", camera.task) != camera.task and camera.frames.exists():
        raise InputError("A camera with a history keeps its task. Add it again for the other task.")
    for name, value in changes.items():
        if name not in (*SECRETS, "station", "timezone"):
            setattr(camera, name, value)
    _connect(camera, *(changes.get(name, "") for name in SECRETS))
    if (camera.latitude is None) != (camera.longitude is None):
        raise InputError("Give both the latitude and the longitude, or neither.")
    if camera.dataset and camera.dataset.task != camera.task:
        raise InputError(f"The dataset {camera.dataset} is for another task.")
    check_mask(camera.mask)
    camera.rule  # noqa: B018 (It checks itself.)
    return camera


@transaction.atomic
def save(camera: Camera, changes: dict[str, Any]) -> Camera:
    """`station` is a name, which is created if need be, and `timezone` is its zone."""
    configure(camera, changes)
    zone_named(zone := changes.get("timezone", ""))
    camera.station = station_named(changes.get("station") or camera.station.name, zone)
    camera.save()
    Watch.objects.update_or_create(camera=camera, defaults={"fault": ""})
    return camera


def issue_token(camera: Camera) -> str:
    """It replaces the camera's last one."""
    secret = Token.new_secret("skysift_camera_")
    Camera.objects.filter(pk=camera.pk).update(token_digest=Token.digest_of(secret))
    return secret


def delete(camera: Camera) -> None:
    if camera.frames.exists():
        raise InputError("This camera has a history, which is kept. Switch it off instead.")
    camera.delete()


def _connect(camera: Camera, address: str, username: str, password: str) -> None:
    if camera.source == Source.PUSH:
        camera.address = camera.username = camera.password = ""
    elif camera.source == Source.FOLDER:
        camera.address, camera.username, camera.password = _folder(address or camera.address), "", ""
    else:
        login = addresses.parsed(address or camera.address, SCHEMES[Source(camera.source)])
        # A stored password goes only to the host that it was given for.
        if addresses.origin(login.address) != addresses.origin(camera.address):
            camera.username = camera.password = ""
        camera.address = login.address
        camera.username = username or login.username or camera.username
        camera.password = password or login.password or camera.password


def _folder(address: str) -> str:
    path = Path(address)
    if not path.is_absolute() or not address.isprintable():
        raise InputError("Give the folder's whole path on the server, from /.")
    if path.resolve().is_relative_to(settings.DATA_DIR) or settings.DATA_DIR.is_relative_to(path.resolve()):
        raise InputError("The folder must not lie in skysift's data folder, or hold it.")
    return address
