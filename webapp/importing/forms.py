from typing import Any

from django import forms

from webapp.core.names import MAX_NAME_LENGTH, validate_name
from webapp.samples.models import TASK_CHOICES, Dataset
from webapp.weather.models import Station
from webapp.weather.zones import validate_zone, zone_names


def suggestions() -> dict[str, Any]:
    return {"datasets": Dataset.objects.all(), "stations": Station.objects.all(), "zones": zone_names()}


def name_field(suggestions: str, help_text: str, required: bool = True) -> forms.CharField:
    return forms.CharField(
        max_length=MAX_NAME_LENGTH,
        required=required,
        validators=[validate_name],
        widget=forms.TextInput({"list": suggestions, "autocomplete": "off"}),
        help_text=help_text,
    )


def zone_field() -> forms.CharField:
    return forms.CharField(
        label="Time zone",
        required=False,
        validators=[validate_zone],
        widget=forms.TextInput({"list": "zones", "autocomplete": "off"}),
        help_text="For times that state none: a name, or an offset such as UTC+02:00. Else the station's.",
    )


class ImageImportForm(forms.Form):
    """Only drawn here: the page sends its files to the API, a few at a time."""

    seldom_needed = ("time_pattern", "seconds_apart")

    dataset = name_field("datasets", "A new name creates a dataset.")
    task = forms.ChoiceField(choices=[("", "Choose…"), *TASK_CHOICES], help_text="What the labels will say.")
    station = name_field("stations", "Optional. Images get this station's weather.", required=False)
    timezone = zone_field()
    time_pattern = forms.CharField(
        required=False, help_text="Only for times that are not found in the paths, as in %d.%m.%Y_%H-%M."
    )
    seconds_apart = forms.FloatField(label="Seconds between a video's frames", initial=10, min_value=0.01)


class WeatherImportForm(forms.Form):
    file = forms.FileField(label="Log", help_text="CSV or other text, Excel, NetCDF, or METAR reports.")
    station = name_field("stations", "A new name creates a station.")
    timezone = zone_field()


class LabelImportForm(forms.Form):
    file = forms.FileField(help_text="CSV, or Label Studio's JSON, JSON-MIN or CSV.")
    dataset = forms.ModelChoiceField(
        Dataset.objects.all(),
        to_field_name="name",
        empty_label="Choose…",
        help_text="Import its pictures first.",
    )
    replace = forms.BooleanField(
        label="Replace labels that differ", required=False, help_text="Otherwise they go to review."
    )
