from datetime import datetime

from django import template
from django.urls import reverse
from django.utils.html import format_html

from webapp.accounts.access import user_of
from webapp.accounts.forms import DisplayForm
from webapp.core.templatetags.skysift import in_zone
from webapp.monitoring.states import Situation, states
from webapp.weather.models import Station

register = template.Library()


@register.simple_tag(takes_context=True)
def clock(context: template.RequestContext, time: datetime | None, station: Station) -> str:
    """In the zone that the reader has chosen."""
    return in_zone(time, user_of(context.request).zone_at(station.display_zone))


@register.simple_tag(takes_context=True)
def tab(context: template.RequestContext, route: str, title: str) -> str:
    is_current = context.request.path == reverse(route)
    return format_html('<a href="{}"{}>{}</a>', reverse(route), " aria-current=page" * is_current, title)


@register.simple_tag
def situation_now() -> Situation:
    return Situation(states())


@register.simple_tag(takes_context=True)
def display_form(context: template.RequestContext) -> DisplayForm:
    return DisplayForm(instance=user_of(context.request))


@register.filter
def age(seconds: float) -> str:
    for unit, length in (("d", 86_400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * length:
            return f"{seconds // length:.0f} {unit}"
    return f"{seconds:.0f} s"
