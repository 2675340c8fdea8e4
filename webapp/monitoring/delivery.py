"""Sending notices through apprise. Each channel has its own thread, so one that hangs delays no other."""

import logging
import threading
from datetime import timedelta
from typing import Any

from django.db import connection
from django.db.models import QuerySet
from django.urls import reverse
from django.utils import timezone

from ml.errors import InputError
from webapp.monitoring.models import Channel, Delivery, Notice
from webapp.monitoring.notices import link
from webapp.monitoring.sources.addresses import refuse_literal
from webapp.samples.pictures import preview

logger = logging.getLogger(__name__)

FIRST_RETRY, LONGEST_RETRY, GIVE_UP = timedelta(seconds=5), timedelta(minutes=5), timedelta(days=1)
PATIENCE_SECONDS, PICTURE_SIDE = 30, 1280


class Courier:
    def __init__(self) -> None:
        self.threads: dict[int, threading.Thread] = {}

    def dispatch(self) -> None:
        due = Delivery.objects.filter(due_at__lte=timezone.now()).order_by()
        for channel_id in due.values_list("channel", flat=True).distinct():
            if channel_id not in self.threads or not self.threads[channel_id].is_alive():
                self.threads[channel_id] = threading.Thread(target=_in_thread, args=[channel_id], daemon=True)
                self.threads[channel_id].start()


def _in_thread(channel_id: int) -> None:
    try:
        deliver(channel_id)
    finally:
        connection.close()


def deliver(channel_id: int) -> None:
    """Events go before troubles, and an all-clear never overtakes its alarm."""
    while delivery := _next(Delivery.objects.filter(channel=channel_id, due_at__isnull=False)):
        is_sent, now = send(delivery.channel, delivery.notice), timezone.now()
        wait = min(FIRST_RETRY * 2 ** min(delivery.attempts, 10), LONGEST_RETRY)
        Delivery.objects.filter(pk=delivery.pk).update(
            attempts=delivery.attempts + 1,
            sent_at=now if is_sent else None,
            due_at=None if is_sent or now - delivery.notice.created_at > GIVE_UP else now + wait,
        )


def _next(waiting: QuerySet[Delivery]) -> Delivery | None:
    firsts: dict[int | str | None, Delivery] = {}
    for one in waiting.select_related("notice__trouble", "channel"):
        firsts.setdefault(one.notice.trouble.key if one.notice.trouble else one.notice.event_id, one)
    due = [one for one in firsts.values() if one.due_at and one.due_at <= timezone.now()]
    return min(due, key=lambda one: (one.notice.event_id is None, one.attempts, one.pk), default=None)


def send(channel: Channel, notice: Notice) -> bool:
    try:
        result = _apprise(channel.address).notify(
            notice.body,
            notice.title,
            notify_type=notice.tone,
            body_format="text",
            attach=_picture(notice),
            timeout=PATIENCE_SECONDS,
        )
    except Exception as error:  # Its plugins raise what they like, in words that may hold the address.
        logger.warning("A notice to %s failed with %s.", channel, type(error).__name__)
        return False
    return bool(result)


def send_test(channel: Channel) -> None:
    body = f"Notices reach this channel.\n{link(reverse('monitor'))}"
    if not send(channel, Notice(tone=Notice.Tone.NEWS, title="A test from skysift", body=body)):
        raise InputError(f"The test did not reach {channel}. Check its address and credentials.")


def check_address(address: str) -> None:
    services = _apprise(address)
    if len(services) != 1:
        raise InputError(
            "This is not one address that apprise knows, such as mailtos://, jsons:// or slack://."
        )
    refuse_literal((services[0].host or "").strip("[]"))


def _apprise(address: str) -> Any:
    # Imported late: its plugins would grow the web process, and most of the time there is nothing to send.
    import apprise

    # Without these, chat services would fetch apprise's icons, and a webhook could redirect anywhere.
    asset = apprise.AppriseAsset(app_id="skysift", image_url_mask="", image_url_logo="", http_redirects=False)
    return apprise.Apprise(address, asset=asset)


def _picture(notice: Notice) -> Any:
    from apprise.attachment.memory import AttachMemory

    try:
        content = notice.frame and preview(notice.frame.file_path, PICTURE_SIDE)[0]
    except InputError:
        return None
    return content and AttachMemory(content, name="frame.jpg", mimetype="image/jpeg")
