"""A snapshot, or the first picture of an MJPEG stream."""

import re
import ssl
import time
from collections.abc import Generator
from functools import cache

import httpx

from ml.errors import InputError
from webapp.monitoring.sources import limits
from webapp.monitoring.sources.addresses import Login, vetted

MAX_REDIRECTS = 5
JPEG_START, JPEG_END, START_OF_SCAN = b"\xff\xd8\xff", b"\xff\xd9", 0xDA
SCHEME_BEGINS = re.compile(r",\s*(?=(?:Basic|Digest|Negotiate|NTLM)\b)", re.I)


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
            except httpx.ConnectError, httpx.ConnectTimeout:
                continue
        return self.inner.handle_request(last)

    def close(self) -> None:
        self.inner.close()


class AsAsked(httpx.DigestAuth):
    """Basic sends the password itself, so it is used only if the camera asks for nothing better."""

    def __init__(self, username: str, password: str) -> None:
        super().__init__(username, password)
        self.basic = httpx.BasicAuth(username, password)

    def auth_flow(self, request: httpx.Request) -> Generator[httpx.Request, httpx.Response]:
        response = yield request
        if response.status_code != 401:
            return
        if response.url.host != request.url.host:
            raise InputError("The camera redirects to another host, which asks for a password.")
        asked = response.headers.get("WWW-Authenticate", "")
        if digest := next(filter(None, map(_digest_challenge, re.split(SCHEME_BEGINS, asked))), None):
            response.headers["WWW-Authenticate"] = digest
            flow = super().auth_flow(response.request)
            next(flow)
            yield flow.send(response)
        elif "digest" not in asked.lower() or "basic" in asked.lower():
            yield next(self.basic.auth_flow(response.request))


def _digest_challenge(text: str) -> str:
    """Tidied, if it is one that httpx can answer. Cameras offer several at once, with stray commas."""
    fields = {name.lower(): value for name, value in re.findall(r'(\w+)=("[^"]*"|[^\s,]+)', text)}
    is_known = fields.get("algorithm", "MD5").strip('"').upper().removesuffix("-SESS") in ("MD5", "SHA-256")
    is_digest = text.strip().lower().startswith("digest")
    return "Digest " + ", ".join(map("=".join, fields.items())) if is_digest and is_known else ""


def grab(
    login: Login,
    checks_certificate: bool,
    is_stream: bool = False,
    transport: httpx.BaseTransport | None = None,
) -> bytes:
    client = httpx.Client(
        transport=Vetting(
            transport or httpx.HTTPTransport(verify=_trust(checks_certificate), trust_env=False)
        ),
        auth=AsAsked(login.username, login.password) if login.username or login.password else None,
        # Caches on the way would freeze the picture.
        headers={"Cache-Control": "no-cache", "Accept-Encoding": "identity"},
        timeout=limits.SILENT_SECONDS,
        follow_redirects=True,
        max_redirects=MAX_REDIRECTS,
        trust_env=False,
    )
    try:
        with client, client.stream("GET", login.address) as response:
            return _picture(response, is_stream)
    except httpx.TimeoutException:
        raise InputError(limits.NO_ANSWER) from None
    except httpx.TooManyRedirects:
        raise InputError("The camera redirects again and again.") from None
    except httpx.ConnectError as error:
        is_certificate = "CERTIFICATE_VERIFY_FAILED" in str(error)
        raise InputError(
            "Its certificate is not trusted." if is_certificate else limits.NO_CONNECTION
        ) from None
    except httpx.HTTPError, httpx.InvalidURL, RuntimeError, KeyError, ValueError, NotImplementedError:
        raise InputError("The camera's answer broke off, or is not HTTP that can be followed.") from None


@cache
def _trust(checks_certificate: bool) -> ssl.SSLContext:
    """Loading the authorities takes longer than fetching a picture."""
    return ssl.create_default_context() if checks_certificate else httpx.create_ssl_context(verify=False)


def _picture(response: httpx.Response, is_stream: bool) -> bytes:
    if response.status_code in (401, 403):
        raise InputError(limits.LOGIN_REFUSED)
    if not response.is_success:
        raise InputError(f"The camera answered with HTTP status {response.status_code}.")
    is_stream |= response.headers.get("Content-Type", "").lower().startswith("multipart/")
    content, deadline = bytearray(), time.monotonic() + limits.TOTAL_SECONDS
    for chunk in response.iter_bytes():
        content += chunk
        if is_stream and (picture := _first_jpeg(content)):
            return picture
        if len(content) > limits.MAX_BYTES or time.monotonic() > deadline:
            raise InputError(limits.TOO_LARGE if len(content) > limits.MAX_BYTES else limits.NO_ANSWER)
    return bytes(content)


def _first_jpeg(content: bytearray) -> bytes | None:
    """By its own structure, as cameras get boundaries and lengths wrong.

    Its header is stepped through, since a thumbnail in there has an end marker too.
    """
    if (start := content.find(JPEG_START)) < 0:
        return None
    place = start + 2
    while place + 4 <= len(content) and content[place] == 0xFF and content[place + 1] != START_OF_SCAN:
        place += 1 if content[place + 1] == 0xFF else 2 + int.from_bytes(content[place + 2 : place + 4])
    end = content.find(JPEG_END, place)
    return bytes(content[start : end + 2]) if end > 0 else None
