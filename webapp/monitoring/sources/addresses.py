"""Which addresses may be fetched, and how much of one may be shown."""

import ipaddress
import socket
from collections.abc import Collection
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from ml.errors import InputError

LINK_LOCAL = "Link-local addresses are refused, as cloud machines keep their own credentials there."
# Where the same services are reached over IPv6: directly, and through a translator to IPv4.
ALSO_REFUSED = tuple(map(ipaddress.ip_network, ("fd00:ec2::/32", "64:ff9b::a9fe:0/112")))


class Login(NamedTuple):
    address: str
    username: str
    password: str


def parsed(address: str, schemes: Collection[str]) -> Login:
    """Takes out any credentials that were pasted with the address."""
    try:
        parts = urlsplit(address)
        if parts.scheme not in schemes:
            raise InputError(f"The address must begin with {' or '.join(f'{one}://' for one in schemes)}.")
        if "#" in address or "@" in parts.path + parts.query:
            raise InputError(
                "Give the user name and password in their own fields. Elsewhere, write @ as %40 and # as %23."
            )
        if not parts.hostname or parts.port == 0 or not address.isprintable():
            raise ValueError
    except ValueError:
        raise InputError("The address has no valid host and port.") from None
    refuse_literal(parts.hostname)
    bare = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
    return Login(bare, unquote(parts.username or ""), unquote(parts.password or ""))


def refuse_literal(host: str) -> None:
    """A name is not looked up here, since its camera may not be on the network yet."""
    try:
        found = socket.getaddrinfo(host, None, flags=socket.AI_NUMERICHOST)
    except OSError, UnicodeError:
        return
    _check(str(found[0][4][0]))


def vetted(host: str) -> list[str]:
    """Connect to these and not to the name, whose answer could change after the check."""
    try:
        found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except OSError, UnicodeError:
        raise InputError("The host's name is not known.") from None
    return [_check(one) for one in dict.fromkeys(str(entry[4][0]) for entry in found)]


def _check(text: str) -> str:
    number = ipaddress.ip_address(text)
    number = getattr(number, "ipv4_mapped", None) or number
    if number.is_link_local or any(number in network for network in ALSO_REFUSED):
        raise InputError(LINK_LOCAL)
    return text


def origin(address: str) -> str:
    parts = urlsplit(address)
    return f"{parts.scheme}://{parts.netloc}"


def without_secrets(address: str) -> str:
    return address and f"{origin(address)}/…"
