import io
import logging
import os
import socket
import threading
import time
from types import SimpleNamespace

import httpx
import numpy as np
import pytest

from ml.errors import InputError
from ml.images import decode
from tests.cameras import PASSWORD, USER, rtsp_server, shot, view, write_video
from tests.pictures import write
from tests.webapp.live.helpers import add_camera
from webapp.monitoring.capture import Poller
from webapp.monitoring.models import Camera
from webapp.monitoring.sources import http, limits
from webapp.monitoring.sources.addresses import Login
from webapp.monitoring.sources.folder import Folder
from webapp.monitoring.sources.grabbing import grab

LOGIN = {"username": USER, "password": PASSWORD}
FORM = {"name": "Gate", "station": "Kashgar", "task": "sandstorm", "source": "snapshot", "is_active": "on"}
FORM |= {"interval_s": 60, "keep_hours": 24, "keep_days": 90}


def shows(content, kind):
    return np.abs(np.asarray(decode(io.BytesIO(content)), float) - np.asarray(view(kind))).mean() < 6


@pytest.fixture
def no_connections(monkeypatch):
    monkeypatch.setattr(socket.socket, "connect", lambda *given: pytest.fail("A connection was opened."))


@pytest.mark.parametrize("path", ["open", "basic", "digest", "to/digest", "mjpeg", "mjpeg-without-length"])
def test_each_kind_of_http_camera_gives_its_picture(web, path):
    source = "mjpeg" if "mjpeg" in path else "snapshot"
    assert shows(grab(add_camera(source=source, address=f"{web.url}/{path}", **LOGIN)), "clear")
    assert any(one.startswith("Basic") for one in web.authorizations) == (path == "basic")


def test_an_rtsp_camera_with_an_awkward_password(tmp_path):
    with rtsp_server(write_video(tmp_path / "a.mp4", ("storm", 4))) as address:
        assert shows(grab(add_camera(source="rtsp", address=address, **LOGIN)), "storm")
        with pytest.raises(InputError, match="another user name or password"):
            grab(add_camera("B", source="rtsp", address=address, username=USER, password="wrong"))
        with pytest.raises(InputError, match="no stream at that path"):
            grab(add_camera("C", source="rtsp", address=f"{address}2"[:-3], **LOGIN))


def test_an_rtsp_redirect_is_not_followed():
    with socket.create_server(("127.0.0.1", 0)) as camera, socket.create_server(("127.0.0.1", 0)) as other:

        def redirect():
            with camera.accept()[0] as connection:
                connection.recv(4096)
                place = b"rtsp://127.0.0.1:%d/" % other.getsockname()[1]
                connection.sendall(b"RTSP/1.0 302 Moved\r\nCSeq: 1\r\nLocation: %b\r\n\r\n" % place)

        threading.Thread(target=redirect, daemon=True).start()
        with pytest.raises(InputError, match="redirects"):
            grab(add_camera(source="rtsp", address=f"rtsp://127.0.0.1:{camera.getsockname()[1]}/"))
        other.setblocking(False)
        with pytest.raises(BlockingIOError):
            other.accept()


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("basic", "password"),
        ("missing", "404"),
        ("page", "Not a JPEG"),
        ("cut", "incomplete"),
        ("hung", "in time"),
    ],
)
def test_the_forms_test_names_the_cause(web, admin, monkeypatch, path, cause):
    monkeypatch.setattr(limits, "SILENT_SECONDS", 0.3)
    page = admin.post("/admin/cameras/new/", FORM | {"name": "", "address": f"{web.url}/{path}", "test": ""})
    assert cause in page.context["form"].non_field_errors()[0]
    assert not Camera.objects.exists()


@pytest.mark.parametrize(
    "address",
    [
        *("file:///etc/hostname", "ftp://example.org/a", "example.org/a", "rtsp://example.org/", "http://"),
        *("http://169.254.7.7/", "http://[fe80::7]/", "http://[::ffff:169.254.7.7]/", "http://2851997447/"),
        *("http://a:b#c@example.org/", "http://example.org:99999/"),
    ],
)
def test_addresses_that_are_refused(admin, no_connections, address):
    assert admin.post("/api/v1/cameras/", FORM | {"address": address}).status_code == 400


def test_link_local_is_refused_behind_a_name_and_after_a_redirect(monkeypatch, no_connections):
    numbers, asked = {"camera.test": "192.0.2.1", "inside.test": "169.254.7.7"}, []
    monkeypatch.setattr(
        socket, "getaddrinfo", lambda host, *_, **__: [(0, 0, 0, "", (numbers.get(host, host), 0))]
    )

    def redirect(request):
        asked.append((request.url.host, request.headers["Host"]))
        return httpx.Response(302, headers={"Location": f"http:/{request.url.path}"})

    for address in (
        "http://inside.test/",
        "http://camera.test/169.254.7.7",
        "http://camera.test/inside.test",
    ):
        with pytest.raises(InputError, match="Link-local"):
            http.grab(Login(address, "", ""), True, transport=httpx.MockTransport(redirect))
    assert asked == [("192.0.2.1", "camera.test")] * 2


def test_credentials_reach_no_page_answer_or_log(web, admin, caplog):
    caplog.set_level(logging.DEBUG)
    address = f"http://hidden1:hidden2@{web.url[7:]}/hidden3/basic?pwd=hidden4"
    answers = [
        admin.post("/admin/cameras/new/", FORM | {"address": address} | more)
        for more in ({"test": ""}, {"name": ""}, {})
    ]
    camera = Camera.objects.get()
    assert (camera.username, camera.password) == ("hidden1", "hidden2")
    answers.append(admin.post("/api/v1/channels/", {"name": "Duty", "address": f"{web.hook}/hidden5"}))
    answers += [admin.post(f"/api/v1/{one}/1/test/") for one in ("cameras", "channels")]
    pages = [
        "/admin/cameras/",
        "/admin/cameras/1/",
        "/monitor/",
        "/monitor/live/cameras/1/",
        "/api/v1/cameras/",
    ]
    answers += map(admin.get, [*pages, "/admin/channels/", "/admin/channels/1/", "/api/v1/channels/"])
    assert all(one.status_code < 400 for one in answers)
    everything = b"".join(one.getvalue() for one in answers) + caplog.text.encode()
    assert [number for number in range(1, 6) if b"hidden%d" % number in everything] == []


def test_a_stored_password_stays_on_editing_but_goes_to_no_other_host(admin, no_connections):
    add_camera(source="snapshot", address="http://192.0.2.1/a", **LOGIN)
    for address, password in (("", PASSWORD), ("http://192.0.2.1/b", PASSWORD), ("http://192.0.2.2/b", "")):
        assert admin.post("/admin/cameras/1/", FORM | {"address": address}).status_code == 302
        assert Camera.objects.get().password == password


def test_a_folder_gives_each_new_file_once_it_has_settled(tmp_path):
    def names():
        return [one.path.rpartition("/")[2] for one in folder.settled()]

    for number in range(3):
        os.utime(write(tmp_path / f"old{number}.jpg", shot("clear")), (time.time() - 100 + number,) * 2)
    folder, content = Folder(str(tmp_path)), shot("storm")
    assert [names(), names(), names()] == [[], ["old2.jpg"], []]
    growing = write(tmp_path / "2026-05-01/13/new.JPG", content[:500])
    write(tmp_path / ".hidden.jpg", content), write(tmp_path / "clip.mp4", content)
    assert names() == []
    write(growing, content)
    assert [names(), names(), names()] == [[], ["new.JPG"], []]
    write(tmp_path / "old0.jpg", content)
    assert [names(), names()] == [[], ["old0.jpg"]]


def test_a_bad_file_or_an_empty_folder_costs_no_other_picture(tmp_path):
    def in_this_thread(work, *given, **more):
        result = work(*given, **more)
        return SimpleNamespace(result=lambda: result)

    camera = add_camera(source="folder", address=str(tmp_path))
    poller = Poller(camera, SimpleNamespace(submit=in_this_thread))
    poller._poll()
    for number, content in enumerate([b"", shot("storm"), shot("storm")]):
        write(tmp_path / f"2026/05/{number}.jpg", content)
    for name in ("logs", "thumbs", "config"):
        (tmp_path / name).mkdir()
    poller._poll(), poller._poll()
    assert camera.frames.count() == 2


def test_the_data_folder_cannot_be_watched(settings):
    for address in (str(settings.DATA_DIR / "files"), "/", "relative"):
        with pytest.raises(InputError):
            add_camera(source="folder", address=address)
