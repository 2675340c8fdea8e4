"""The next key frame of an RTSP stream."""

import re
import select
import socket
import threading
import time
from contextlib import suppress
from urllib.parse import quote, urlsplit

import av

from ml.errors import InputError
from ml.images import jpeg
from ml.video import upright
from webapp.monitoring.sources import limits
from webapp.monitoring.sources.addresses import Login, vetted

DEFAULT_PORT = 554
REDIRECT = re.compile(rb"(?<!content-)location:", re.I)
OPTIONS = {"rtsp_transport": "tcp", "allowed_media_types": "video", "analyzeduration": "1", "probesize": "32"}


class Relay:
    """Carries one connection from FFmpeg to the camera.

    FFmpeg would look the name up again and follow any redirect, with no way to check where it leads.
    """

    def __init__(self, camera: socket.socket) -> None:
        self.camera, self.listener = camera, socket.create_server(("127.0.0.1", 0))
        self.port = self.listener.getsockname()[1]
        self.refusal = ""
        threading.Thread(target=self._run, daemon=True).start()

    def _run(self) -> None:
        with self.camera, self.listener, suppress(OSError):
            self.listener.settimeout(limits.SILENT_SECONDS)
            with self.listener.accept()[0] as decoder:
                self.listener.close()
                decoder.settimeout(limits.SILENT_SECONDS)
                self._carry(decoder)

    def _carry(self, decoder: socket.socket) -> None:
        deadline, seen = time.monotonic() + limits.TOTAL_SECONDS, b""
        while (left := deadline - time.monotonic()) > 0:
            for side in select.select([decoder, self.camera], [], [], left)[0]:
                if not (chunk := side.recv(65_536)):
                    return
                if side is self.camera and REDIRECT.search(seen := seen[-32:] + chunk.replace(b"\r", b"")):
                    self.refusal = "The camera redirects to another stream. Give that stream's own address."
                    return
                (decoder if side is self.camera else self.camera).sendall(chunk)
        self.refusal = limits.NO_ANSWER


def grab(login: Login) -> bytes:
    parts = urlsplit(login.address)
    relay = Relay(_connect(parts.hostname or "", parts.port or DEFAULT_PORT))
    user = f"{quote(login.username, safe='')}:{quote(login.password, safe='')}@" if login.username else ""
    address = parts._replace(netloc=f"{user}127.0.0.1:{relay.port}").geturl()
    try:
        with av.open(
            address, "r", "rtsp", container_options=OPTIONS, timeout=limits.SILENT_SECONDS
        ) as stream:
            # A frame that builds on earlier ones would be a grey smear.
            for frame in stream.decode(video=0) if stream.streams.video else ():
                if frame.key_frame and not frame.is_corrupt:
                    return jpeg(upright(frame))
    except av.HTTPUnauthorizedError, av.HTTPForbiddenError:
        raise InputError(limits.LOGIN_REFUSED) from None
    except av.HTTPNotFoundError:
        raise InputError("The camera has no stream at that path.") from None
    except av.ExitError:
        raise InputError(limits.NO_ANSWER) from None
    except av.FFmpegError:
        # Its message holds the address, password and all.
        pass
    raise InputError(relay.refusal or "The stream gave no picture that could be decoded.")


def _connect(host: str, port: int) -> socket.socket:
    for number in vetted(host):
        with suppress(OSError):
            return socket.create_connection((number, port), limits.SILENT_SECONDS)
    raise InputError(limits.NO_CONNECTION)
