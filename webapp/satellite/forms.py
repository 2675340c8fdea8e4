from django import forms

from ml.cloud_removal.methods import DEFAULT_METHOD, METHODS
from webapp.core.names import MAX_NAME_LENGTH, validate_name
from webapp.satellite.models import Scene


class AddScenesForm(forms.Form):
    """The page's script sends the files first, under the `upload` that it then submits."""

    field_order = ["path", "site"]
    site = forms.CharField(
        max_length=MAX_NAME_LENGTH, validators=[validate_name], help_text="A new name creates a site."
    )
    upload = forms.UUIDField(widget=forms.HiddenInput)
    path = forms.CharField(
        label="Or a folder on the server",
        required=False,
        help_text="Its full path. The files are copied, and stay where they are.",
    )


class SceneForm(forms.Form):
    date = forms.DateField(required=False, widget=forms.DateInput({"type": "date"}))
    offset = forms.FloatField(
        help_text="Sentinel-2 has -1000 from baseline 04.00, unless the provider has removed it."
    )
    scale = forms.FloatField(help_text="Reflectance is (stored value + offset) × scale.")


class SceneChoiceForm(forms.Form):
    target = forms.ModelChoiceField(Scene.objects.all(), error_messages={"required": "Choose a target."})
    references = forms.ModelMultipleChoiceField(
        Scene.objects.all(), error_messages={"required": "Choose at least one reference."}
    )
    method = forms.ChoiceField(
        choices=[(key, one.title) for key, one in METHODS.items()], initial=DEFAULT_METHOD, required=False
    )
