from typing import Any

from django import forms
from django.template.defaultfilters import pluralize

from webapp.samples.models import Dataset
from webapp.samples.station_changes import read_in_zone
from webapp.weather.models import Station


class DeletionForm(forms.Form):
    name = forms.CharField(label="Type its name to confirm", widget=forms.TextInput({"autocomplete": "off"}))

    def __init__(self, dataset: Dataset, *args: Any) -> None:
        super().__init__(*args)
        self.dataset = dataset

    def clean_name(self) -> str:
        if self.cleaned_data["name"] != self.dataset.name:
            raise forms.ValidationError(f"The dataset is called {self.dataset}.")
        return self.dataset.name


class StationForm(forms.ModelForm):
    former_zone = forms.ChoiceField(
        label="Was the former zone wrong?",
        required=False,
        widget=forms.HiddenInput,
        choices=[
            ("wrong", "Yes: read those times again in the new zone"),
            ("right", "No: only show them in it"),
        ],
    )

    class Meta:
        model = Station
        fields = ["name", "timezone", "tolerance_minutes", "latitude", "longitude"]
        widgets = {"timezone": forms.TextInput({"list": "zones"})}

    def clean(self) -> dict[str, Any] | None:
        """Either answer would be a guess, so it is asked for once it matters."""
        former, given = self.initial["timezone"], self.cleaned_data
        if given.get("timezone", former) != former:
            pictures, logs = read_in_zone(self.instance, former)
            if (pictures or logs) and not given.get("former_zone"):
                field = self.fields["former_zone"]
                field.widget = forms.RadioSelect(choices=field.choices)  # type: ignore[attr-defined]
                counts = (
                    f"{len(pictures):,} picture{pluralize(pictures)} and {len(logs):,} log{pluralize(logs)}"
                )
                self.add_error("former_zone", f"The times of {counts} were read in {former}.")
        return super().clean()
