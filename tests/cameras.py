"""Synthetic views, and real servers on loopback that stand in for cameras, webhooks and mail."""

import base64
import email.policy
import hashlib
import itertools
import json
import os
import socket
import subprocess
import threading
from contextlib import contextmanager, suppress
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.request import parse_http_list, parse_keqv_list

import av
import numpy as np
import pytest
from aiosmtpd.controller import Controller
from PIL import Image

from ml.synthetic.camera import CLEAR, Dust, RoadCamera
from tests.pictures import encoded

USER, PASSWORD = "operator", "p@ss:w/rd#1 %41?"
SYSTEM_PYTHON = "/usr/bin/python3"
_seeds = itertools.count()


@cache
def _scene(kind):
    dust = Dust(0.7, 0.7, 1) if kind == "storm" else Dust()
    frame = (
        RoadCamera((320, 180), np.random.default_rng(0)).photograph(CLEAR, dust, 0).transpose(1, 2, 0) * 255
    )
    return {
        "dark": frame * 0.05,
        "covered": frame * 0 + (110, 115, 125),
        "grey": frame.mean(axis=2, keepdims=True).repeat(3, 2),
    }.get(kind, frame)


def view(kind):
    """A road in a "storm", or "clear", "dark", "grey" or "covered", with a sensor's fresh noise."""
    noise = np.random.default_rng(next(_seeds)).normal(0, 2, (180, 320, 1))
    return Image.fromarray((_scene(kind) + noise).clip(0, 255).astype(np.uint8))


def shot(kind):
    return encoded(view(kind), quality=90)


def write_video(path, *stretches, rate=10, codec="libx264", rotation=0, options=None, **muxing):
    """Each stretch is a kind of view, or a picture, and its seconds."""
    with av.open(str(path), "w", **muxing) as file:
        stream = file.add_stream(codec, rate, options=options or {})
        for kind, seconds in stretches:
            frame = av.VideoFrame.from_image(view(kind) if isinstance(kind, str) else kind)
            if not stream.cctx.is_open:
                stream.cctx.width, stream.cctx.height, stream.cctx.pix_fmt = (
                    frame.width,
                    frame.height,
                    "yuv420p",
                )
                if rotation:
                    stream.set_display_rotation(rotation)
            frame = frame.reformat(stream.cctx.width, stream.cctx.height, "yuv420p")
            for _ in range(round(seconds * rate)):
                frame.pts = None
                file.mux(stream.encode(frame))
        file.mux(stream.encode())
    return path


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def answer(self, status, content=b"", **headers):
        self.send_response(status)
        for name, value in {"Content_Length": len(content), **headers}.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(content)

    def do_GET(self):
        server, path = self.server, self.path.partition("?")[0].strip("/")
        given = self.headers.get("Authorization", "")
        server.authorizations.append(given)
        if path == "basic" and given != "Basic " + base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode():
            self.answer(401, WWW_Authenticate='Basic realm="camera"')
        elif path == "digest" and not self.is_digested(given):
            self.answer(
                401, WWW_Authenticate='Basic realm="a", Digest realm="camera", nonce="abc",, qop="auth", NTLM'
            )
        elif path.startswith("to/"):
            self.answer(302, Location=path[2:])
        elif path == "hung":
            server.closing.wait()
        elif path.startswith("mjpeg"):
            self.stream(with_length=path == "mjpeg")
        elif path in ("page", "missing", "cut"):
            self.answer(
                404 if path == "missing" else 200, server.picture()[:900] if path == "cut" else b"<html>"
            )
        else:
            self.answer(200, server.picture(), Content_Type="image/jpeg")

    def is_digested(self, given):
        def md5(*parts):
            return hashlib.md5(":".join(parts).encode()).hexdigest()

        fields = parse_keqv_list(parse_http_list(given[7:])) if given.startswith("Digest ") else {}
        proof = [md5(USER, "camera", PASSWORD), "abc", *(fields.get(one, "") for one in ("nc", "cnonce"))]
        return fields.get("response") == md5(*proof, "auth", md5("GET", self.path))

    def stream(self, with_length):
        self.send_response(200)
        self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=other")
        self.end_headers()
        with suppress(OSError):
            while not self.server.closing.wait(0.05):
                picture = self.server.picture()
                length = b"Content-Length: %d\r\n" % len(picture) if with_length else b""
                self.wfile.write(b"--frame\r\nContent-Type: image/jpeg\r\n%b\r\n%b\r\n" % (length, picture))

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.server.refusals:
            self.server.refusals -= 1
            self.answer(500)
        else:
            self.server.posts.append(body)
            self.answer(200)


class Web(ThreadingHTTPServer):
    """A camera that shows `kind`, and a webhook that keeps its `posts`."""

    request_queue_size = 200

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.kind, self.refusals, self.posts, self.authorizations = "clear", 0, [], []
        self.closing = threading.Event()
        self.url, self.hook = (
            f"http://127.0.0.1:{self.server_port}",
            f"json://127.0.0.1:{self.server_port}/hook",
        )

    def picture(self):
        return shot(self.kind)

    @property
    def titles(self):
        return [one["title"] for one in self.posts]

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *error):
        self.closing.set()
        self.shutdown()
        self.server_close()


@contextmanager
def rtsp_server(video):
    probe = [SYSTEM_PYTHON, "-c", "import gi; gi.require_version('GstRtspServer', '1.0')"]
    if not os.environ.get("CI") and (not Path(SYSTEM_PYTHON).exists() or subprocess.run(probe).returncode):
        pytest.skip("GStreamer's RTSP server is not installed")
    command = [SYSTEM_PYTHON, "-P", Path(__file__).with_name("rtsp_server.py"), video, USER, PASSWORD]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield f"rtsp://127.0.0.1:{int(process.stdout.readline())}/stream"
        finally:
            process.kill()


@contextmanager
def mail_server():
    """Gives its apprise address, and the list that its mails go into."""
    mails = []

    class Inbox:
        async def handle_DATA(self, server, session, envelope):
            mails.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
            return "250 OK"

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    controller = Controller(Inbox(), hostname="127.0.0.1", port=port)
    controller.start()
    try:
        yield f"mailto://127.0.0.1:{port}?from=skysift@example.org&to=duty@example.org", mails
    finally:
        controller.stop()
