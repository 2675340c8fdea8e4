from django import forms

from ml.networks.catalog import NETWORKS
from webapp.samples.models import Dataset
from webapp.training.runs import MAX_EPOCHS, MAX_SEED

PRESET_CHOICES = [
    ("", "Suit the hardware: paper on a GPU, quick on a CPU"),
    ("quick", "Quick: minutes on a CPU"),
    ("paper", "Paper: the published recipe, which takes hours or days without a GPU"),
]


class RunForm(forms.Form):
    dataset = forms.ModelChoiceField(Dataset.objects.all(), to_field_name="name", empty_label=None)
    model = forms.ChoiceField(
        choices=[(key, f"{entry.title}: {entry.summary}") for key, entry in NETWORKS.items()],
        widget=forms.RadioSelect,
    )
    preset = forms.ChoiceField(choices=PRESET_CHOICES, required=False, widget=forms.RadioSelect, initial="")
    epochs = forms.IntegerField(
        min_value=1, max_value=MAX_EPOCHS, required=False, help_text="Leave it empty to use the preset's."
    )
    seed = forms.IntegerField(
        min_value=0,
        max_value=MAX_SEED,
        initial=0,
        help_text="Sets the starting weights and the order of images.",
    )
