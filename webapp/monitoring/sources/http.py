"""A snapshot, or the first picture of an MJPEG stream."""

import re
import ssl
import time
from collections.abc import Generator, Iterator
from functools import cache

import httpx

from ml.errors import InputError
from webapp.monitoring.sources import limits
from webapp.monitoring.sources.addresses import Login, vetted

MAX_REDIRECTS = 5
JPEG_START, JPEG_END = b"\xff\xd8", b"\xff\xd9"


class Vetting(httpx.BaseTransport):
    """Every request passes here, also those that follow a redirect."""

    def __init__(self, inner: httpx.BaseTransport) -> None:
        self.inner = inner

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        host = request.url.raw_host.decode("ascii")
        *others, last = (
            httpx.Request(
                request.method,
                request.url.copy_with(host=number),
                headers=request.headers,
                extensions={**request.extensions, "sni_hostname": host},
            )
            for number in vetted(host)
        )
        for pinned in others:
            try:
                return self.inner.handle_request(pinned)
            except (httpx.ConnectError, httpx.ConnectTimeout):
                continue
        return self.inner.handle_request(last)

    def close(self) -> None:
        self.inner.close()


class AsAsked(httpx.DigestAuth):
    """Basic sends the password itself, so it is used only if the camera asks for nothing better."""

    def __init__(self, username: str, password: str) -> None:
        super().__init__(username, password)
        self.basic = httpx.BasicAuth(username, password)

    def auth_flow(self, request: httpx.Request) -> Generator[httpx.Request, httpx.Response, None]:
        response = yield request
        if response.status_code != 401:
            return
        if response.url.host != request.url.host:
            raise InputError("The camera redirects to another host, which asks for a password.")
        if "digest" in response.headers.get("WWW-Authenticate", "").lower():
            flow = super().auth_flow(response.request)
            next(flow)
            yield flow.send(response)
        else:
            yield next(self.basic.auth_flow(response.request))


def grab(login: Login, checks_certificate: bool, transport: httpx.BaseTransport | None = None) -> bytes:
    client = httpx.Client(
        transport=Vetting(
            transport or httpx.HTTPTransport(verify=_trust(checks_certificate), trust_env=False)
        ),
        auth=AsAsked(login.username, login.password) if login.username or login.password else None,
        # Caches on the way would freeze the picture, and compression could unpack to any size.
        headers={"Cache-Control": "no-cache", "Accept-Encoding": "identity"},
        timeout=limits.SILENT_SECONDS,
        follow_redirects=True,
        max_redirects=MAX_REDIRECTS,
        trust_env=False,
    )
    try:
        with client, client.stream("GET", login.address) as response:
            return _picture(response)
    except httpx.TimeoutException:
        raise InputError(limits.NO_ANSWER) from None
    except httpx.TooManyRedirects:
        raise InputError("The camera redirects again and again.") from None
    except httpx.ConnectError as error:
        is_certificate = "CERTIFICATE_VERIFY_FAILED" in str(error)
        raise InputError(
            "Its certificate is not trusted." if is_certificate else limits.NO_CONNECTION
        ) from None
    except (httpx.HTTPError, httpx.InvalidURL, RuntimeError, KeyError, NotImplementedError):
        raise InputError("The camera's answer broke off, or is not HTTP that can be followed.") from None


@cache
def _trust(checks_certificate: bool) -> ssl.SSLContext:
    """Loading the authorities takes longer than fetching a picture."""
    return ssl.create_default_context() if checks_certificate else httpx.create_ssl_context(verify=False)


def _picture(response: httpx.Response) -> bytes:
    if response.status_code in (401, 403):
        raise InputError(limits.LOGIN_REFUSED)
    if not response.is_success:
        raise InputError(f"The camera answered with HTTP status {response.status_code}.")
    kind, content = response.headers.get("Content-Type", ""), bytearray()
    boundary = re.search(r'^multipart/.*boundary="?-*([^";]+)', kind, re.I)
    for chunk in _chunks(response):
        content += chunk
        if boundary and (picture := _first_part(content, boundary[1].strip().encode())):
            return picture
    return bytes(content)


def _chunks(response: httpx.Response) -> Iterator[bytes]:
    deadline = time.monotonic() + limits.TOTAL_SECONDS
    for chunk in response.iter_raw():
        if response.num_bytes_downloaded > limits.MAX_BYTES:
            raise InputError(limits.TOO_LARGE)
        if time.monotonic() > deadline:
            raise InputError(limits.NO_ANSWER)
        yield chunk


def _first_part(content: bytearray, boundary: bytes) -> bytes | None:
    """The first end marker may be that of a thumbnail inside the picture."""
    if (start := content.find(JPEG_START)) < 0:
        return None
    if stated := re.findall(rb"content-length: *(\d+)", content[:start], re.I):
        end = start + int(stated[-1])
        return bytes(content[start:end]) if len(content) >= end else None
    ending = re.compile(JPEG_END + rb"[\0\r\n]*-*" + re.escape(boundary)).search(content, start)
    return bytes(content[start : ending.start() + 2]) if ending else None
