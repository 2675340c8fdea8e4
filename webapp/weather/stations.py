from webapp.core.names import clean_name
from webapp.weather.models import Station


def known_zone(station_name: str) -> str:
    return Station.objects.filter(name=station_name.strip()).values_list("timezone", flat=True).first() or ""


def station_named(name: str, timezone: str) -> Station:
    """Created if need be. A station without a zone takes the first one that an import gives."""
    station, _ = Station.objects.get_or_create(name=clean_name(name))
    if timezone and not station.timezone:
        station.timezone = timezone
        station.save(update_fields=["timezone"])
    return station
