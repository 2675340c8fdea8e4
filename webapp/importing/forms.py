from django import forms

from webapp.core.names import MAX_NAME_LENGTH, validate_name
from webapp.samples.models import TASK_CHOICES, Dataset
from webapp.weather.zones import validate_zone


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
        help_text="For times that state no zone. Leave it empty to use the station's.",
    )


class ImageImportForm(forms.Form):
    """Only drawn here: the page sends its files to the API, a few at a time."""

    dataset = name_field("datasets", "A new name creates a dataset.")
    task = forms.ChoiceField(choices=[("", "Choose…"), *TASK_CHOICES], help_text="What the labels will say.")
    station = name_field("stations", "Optional. Images get this station's weather.", required=False)
    timezone = zone_field()


class WeatherImportForm(forms.Form):
    file = forms.FileField(label="CSV file")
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
