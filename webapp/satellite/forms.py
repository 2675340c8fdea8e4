from typing import Any

from django import forms

from webapp.core.names import MAX_NAME_LENGTH, validate_name
from webapp.satellite.models import Scene


class ManyFilesInput(forms.FileInput):
    allow_multiple_selected = True


class ManyFilesField(forms.FileField):
    widget = ManyFilesInput

    def clean(self, data: Any, initial: Any = None) -> Any:
        if not data:
            raise forms.ValidationError("Choose at least one file.")
        return data


class SceneUploadForm(forms.Form):
    site = forms.CharField(
        max_length=MAX_NAME_LENGTH, validators=[validate_name], help_text="A new name creates a site."
    )
    scenes = ManyFilesField(
        help_text="One GeoTIFF with all its bands for each date, such as 2024-08-16.tif, and its cloud "
        "mask as 2024-08-16_mask.tif, 2024-08-16_SCL.tif or 2024-08-16_Fmask.tif."
    )


class ReconstructionForm(forms.Form):
    target = forms.ModelChoiceField(Scene.objects.all(), error_messages={"required": "Choose a target."})
    references = forms.ModelMultipleChoiceField(
        Scene.objects.all(), error_messages={"required": "Choose at least one reference."}
    )
