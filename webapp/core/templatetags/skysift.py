from datetime import UTC, datetime, tzinfo
from typing import Any

from django import template
from django.conf import settings
from django.urls import reverse
from django.utils.html import format_html, json_script

from ml.tasks import CLASSES
from webapp.core.charts import CLASS_COLOURS, Figure

register = template.Library()


@register.simple_tag
def is_demo() -> bool:
    return settings.DEMO


@register.simple_tag(takes_context=True)
def section_link(context: template.RequestContext, route: str, title: str) -> str:
    address = reverse(route)
    is_current = context.request.path.startswith(address)
    return format_html('<a href="{}"{}>{}</a>', address, " aria-current=true" * is_current, title)


@register.simple_tag
def refresh_every(seconds: int, name: str = "live", route: str = "") -> str:
    """Attributes that make an element replace itself, from a fresh copy of its page or from `route`."""
    return format_html(
        'id="{0}" hx-get="{1}" hx-trigger="every {2}s" hx-select="#{0}" hx-swap="outerHTML"',
        *(name, route and reverse(route), seconds),
    )


@register.simple_tag
def chart(figure: Figure, name: str, description: str) -> str:
    """The data lie outside the chart, so that htmx can refresh them while the chart keeps its zoom."""
    return format_html(
        '<div id="{}" class="chart" role="figure" aria-label="{}" hx-preserve></div>{}',
        name,
        description,
        json_script(figure, f"{name}-data"),
    )


@register.filter
def facts_for(sample: Any, reader: Any) -> list[tuple[str, str]]:
    return sample.facts_for(reader)


@register.filter
def caption_for(sample: Any, reader: Any) -> str:
    return sample.caption_for(reader)


@register.filter
def class_title(key: str) -> str:
    return CLASSES[key].title


@register.filter
def class_colour(key: str) -> str:
    return CLASS_COLOURS[key]


@register.filter
def chip(key: str) -> str:
    """A class in its colour. Any other verdict or status is grey."""
    if key not in CLASSES:
        return format_html('<span class="chip none">{}</span>', key.capitalize() or "Unlabelled")
    return format_html(
        '<span class="chip" style="--class: {}">{}</span>', class_colour(key), class_title(key)
    )


@register.filter
def percent(share: Any, digits: int = 0) -> str:
    return f"{share:.{digits}%}"


@register.filter
def interval(ends: list[float] | str) -> str:
    """To stand under a score. Models from earlier releases have none."""
    return format_html('<span class="interval">{}</span>', "{:.2f} to {:.2f}".format(*ends)) if ends else ""


@register.filter
def probability(share: float) -> str:
    """No model is certain, however its numbers round."""
    return ">99%" if share > 0.99 else "<1%" if share < 0.01 else f"{share:.0%}"


@register.filter
def in_zone(time: datetime | None, zone: tzinfo) -> str:
    return f"{time.astimezone(zone):%Y-%m-%d %H:%M %Z}" if time else ""


@register.filter
def utc(time: datetime | None) -> str:
    return in_zone(time, UTC)


@register.filter
def duration(seconds: float) -> str:
    minutes, seconds = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    if hours:
        return f"{hours} h {minutes} min".removesuffix(" 0 min")
    return f"{minutes} min {seconds} s".removesuffix(" 0 s") if minutes else f"{seconds} s"
