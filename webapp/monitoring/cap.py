"""An event as a message of the Common Alerting Protocol 1.2."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any
from xml.etree import ElementTree

from django.conf import settings
from django.utils import timezone

from webapp.monitoring.models import Entry, Event
from webapp.monitoring.notices import link

NAMESPACE = "urn:oasis:names:tc:emergency:cap:1.2"
CONTENT_TYPE = "application/cap+xml"
RADIUS_KM = 5
Kind = Entry.Kind


@dataclass(frozen=True)
class Message:
    identifier: str
    sent: datetime
    verdict: str = ""
    ending: str = ""
    # The messages that were issued as actual before this one, and that it replaces.
    replaces: tuple[Message, ...] = ()

    @property
    def is_actual(self) -> bool:
        return self.verdict == Kind.CONFIRM or bool(self.replaces)

    @property
    def kind(self) -> str:
        return "Alert" if not self.replaces else "Cancel" if self.verdict == Kind.FALSE else "Update"


def newest_message(event: Event) -> Message:
    """Each verdict and the ending make a new message, as an identifier must never change its meaning."""
    message = Message(f"{event.uuid}-0", event.created_at)
    for entry in event.log.filter(kind__in=(Kind.CONFIRM, Kind.FALSE, Kind.END, Kind.CLEAR)):
        change: dict[str, Any] = {"ending" if entry.kind in (Kind.END, Kind.CLEAR) else "verdict": entry.kind}
        if message.kind == "Cancel" and entry.kind != Kind.CONFIRM:
            message = replace(message, **change)
        else:
            live = (*message.replaces, message) if message.is_actual and message.kind != "Cancel" else ()
            message = replace(
                message, identifier=f"{event.uuid}-{entry.pk}", sent=entry.created_at, replaces=live, **change
            )
    lost_at = max(event.seen_until + event.camera.max_gap, message.sent)
    if (
        event.is_open
        and message.verdict == Kind.CONFIRM
        and lost_at < timezone.now()
        and event.is_out_of_sight
    ):
        # An alert must not stand for good on the word of a camera that cannot see.
        identifier = f"{message.identifier}-{int(lost_at.timestamp())}"
        return Message(identifier, lost_at, message.verdict, Kind.END, (*message.replaces, message))
    return message


def document(event: Event) -> bytes:
    message, sender = newest_message(event), settings.CAP_SENDER
    alert = {
        "identifier": message.identifier,
        "sender": sender,
        "sent": _time(message.sent),
        "status": "Actual" if message.is_actual else "Draft",
        "msgType": message.kind,
        "scope": "Public",
        "note": message.verdict == Kind.FALSE and "A forecaster has marked this event false.",
        "references": " ".join(f"{sender},{one.identifier},{_time(one.sent)}" for one in message.replaces),
        "info": message.verdict != Kind.FALSE and _info(event, message),
    }
    root = _element("alert", alert)
    root.set("xmlns", NAMESPACE)
    ElementTree.indent(root)
    return ElementTree.tostring(root, encoding="UTF-8", xml_declaration=True)


def _info(event: Event, message: Message) -> dict[str, Any]:
    """In the order that the schema demands."""
    camera, is_cleared = event.camera, message.ending == Kind.CLEAR
    description = {
        "": "A camera shows blowing sand or dust.",
        Kind.CLEAR.value: "The camera no longer shows blowing sand or dust.",
        Kind.END.value: "The camera lost sight of the storm. Its end was not observed.",
    }
    return {
        "language": "en",
        "category": "Met",
        "event": "Sandstorm",
        "responseType": "AllClear" if is_cleared else "Monitor",
        "urgency": "Past" if is_cleared else "Unknown" if message.ending else "Immediate",
        "severity": "Unknown",
        "certainty": "Observed" if message.verdict else "Possible",
        "onset": _time(event.started_at),
        "expires": message.ending == Kind.END and _time(message.sent),
        "headline": f"All clear at {camera}" if is_cleared else str(event),
        "description": description[message.ending],
        "web": link(event.get_absolute_url()),
        "area": {
            "areaDesc": f"{camera}, {camera.station}",
            "circle": camera.position and "{:.5f},{:.5f} {}".format(*camera.position, RADIUS_KM),
        },
    }


def _element(name: str, content: Any) -> ElementTree.Element:
    element = ElementTree.Element(name)
    if isinstance(content, dict):
        element.extend([_element(key, value) for key, value in content.items() if value])
    else:
        element.text = content
    return element


def _time(time: datetime) -> str:
    """CAP forbids Z, and writes UTC with a minus."""
    return f"{time.astimezone(UTC):%Y-%m-%dT%H:%M:%S}-00:00"
