"""One picture from any kind of source."""

import io
from concurrent.futures import ThreadPoolExecutor

from ml.errors import InputError
from webapp.monitoring.models import Camera, Source
from webapp.monitoring.sources import limits
from webapp.monitoring.sources.addresses import Login
from webapp.monitoring.sources.folder import Folder
from webapp.samples.pictures import preview

TRIAL_SIDE = 960


def grab(camera: Camera) -> bytes:
    login = Login(camera.address, camera.username, camera.password)
    # Imported late, so that the web process stays small until someone tests a camera.
    match camera.source:
        case Source.SNAPSHOT | Source.MJPEG:
            from webapp.monitoring.sources import http

            return http.grab(login, camera.checks_certificate, camera.source == Source.MJPEG)
        case Source.RTSP:
            from webapp.monitoring.sources import rtsp

            return rtsp.grab(login)
        case Source.FOLDER:
            return Folder(camera.address).newest().read()
    raise InputError("This camera sends its own frames, so there is nothing to fetch.")


def try_out(camera: Camera) -> bytes:
    """A small JPEG of what it shows now. A camera or a share that hangs cannot hold the caller."""
    pool = ThreadPoolExecutor(1)
    try:
        return preview(io.BytesIO(pool.submit(grab, camera).result(limits.TOTAL_SECONDS + 1)), TRIAL_SIDE)[0]
    except TimeoutError:
        raise InputError(limits.NO_ANSWER) from None
    finally:
        pool.shutdown(wait=False)
