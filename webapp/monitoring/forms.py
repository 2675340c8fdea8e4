from typing import Any

from django import forms
from django.db.models import Q

from ml.errors import InputError
from webapp.monitoring import delivery
from webapp.monitoring.models import Camera, Channel
from webapp.monitoring.notices import MAX_SILENCE_HOURS
from webapp.samples.models import Dataset

KEPT = "Leave empty to keep the present one."


def secret_input(kind: str) -> forms.PasswordInput:
    """Never sent back to the browser, which keeps what was typed while the form is redrawn."""
    return forms.PasswordInput({"type": kind, "hx-preserve": True, "autocomplete": "new-password"})


class CameraForm(forms.ModelForm):
    station = forms.CharField(
        widget=forms.TextInput({"list": "stations"}), help_text="Its weather goes with the frames."
    )
    timezone = forms.CharField(
        label="Time zone",
        required=False,
        widget=forms.TextInput({"list": "zones"}),
        help_text="For a new station.",
    )
    address = forms.CharField(
        required=False,
        max_length=2000,
        widget=secret_input("text"),
        help_text="Such as http://192.0.2.64/snapshot.jpg, rtsp://192.0.2.64/stream1 or /srv/cameras/roof.",
    )
    username = forms.CharField(label="User name", required=False, max_length=200, widget=secret_input("text"))
    password = forms.CharField(required=False, max_length=200, strip=False, widget=secret_input("password"))

    field_order = ["name", "task", "station", "timezone", "latitude", "longitude", "source", "interval_s"]
    field_order += ["address", "username", "password", "checks_certificate"]
    seldom_needed = ("keep_hours", "keep_days", "dataset")

    class Meta:
        model = Camera
        fields = [
            *("name", "task", "latitude", "longitude", "source", "interval_s", "checks_certificate"),
            *("keep_hours", "keep_days", "dataset", "is_active"),
        ]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        choice: Any = self.fields["dataset"]
        # Its own stays a choice while it is deleted, or saving the form would cut the link for good.
        choice.queryset = Dataset.with_deleted.filter(Q(deleted_at=None) | Q(pk=self.instance.dataset_id))
        choice.empty_label = "The usual one"
        if self.instance.pk:
            self.initial["station"] = self.instance.station.name
        if self.instance.address:
            self.fields["address"].help_text = f"Now {self.instance.shown_address} {KEPT}"
        for name in (name for name in ("username", "password") if getattr(self.instance, name)):
            self.fields[name].help_text = KEPT


class TuningForm(forms.ModelForm):
    mask = forms.CharField(
        required=False,
        help_text="Drag on the picture to add a box, or type its left, top, right and bottom in percent. "
        "Part boxes with semicolons.",
    )

    class Meta:
        model = Camera
        fields = ["open_at", "close_at", "persistence"]
        widgets = {name: forms.NumberInput({"step": "any", "min": 0, "max": 1}) for name in fields[:2]}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial["mask"] = "; ".join(" ".join(f"{edge:g}" for edge in box) for box in self.instance.mask)
        if not self.instance.watches_for_storms:
            self.fields = {"mask": self.fields["mask"]}

    def clean_mask(self) -> list[list[float]]:
        boxes = self.cleaned_data["mask"].replace(",", " ").split(";")
        try:
            return [list(map(float, box.split())) for box in boxes if box.strip()]
        except ValueError:
            raise forms.ValidationError("A box is four numbers, such as 0 90 100 100.") from None


class ChannelForm(forms.ModelForm):
    new_address = forms.CharField(
        label="Address",
        max_length=2000,
        widget=secret_input("text"),
        help_text="One of apprise's, such as mailtos://user:password@example.org?to=duty@example.org, "
        "jsons://example.org/hook or slack://TOKEN/TOKEN/TOKEN. It is never shown again.",
    )
    field_order = ["name", "new_address"]

    class Meta:
        model = Channel
        fields = ["name", "gets_events", "gets_troubles"]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.instance.pk:
            self.fields["new_address"].required, self.fields["new_address"].help_text = False, KEPT

    def clean_new_address(self) -> str:
        if address := self.cleaned_data["new_address"]:
            try:
                delivery.check_address(address)
            except InputError as error:
                raise forms.ValidationError(str(error)) from None
            self.instance.address = address
        return address


class SilenceForm(forms.Form):
    camera = forms.ModelChoiceField(Camera.objects.filter(is_active=True), required=False, empty_label="All")
    hours = forms.FloatField(initial=1, min_value=0.01, max_value=MAX_SILENCE_HOURS)
    reason = forms.CharField(required=False, max_length=200)


class VideoForm(forms.Form):
    file = forms.FileField(
        label="Video", help_text="Its timeline and some of its frames are kept, not the file."
    )
