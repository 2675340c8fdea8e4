from django import forms

from ml.networks.catalog import AUTO, AUTO_MINUTES, TRAINABLE
from ml.studies.tables import PAPERS
from ml.training.weather import WEATHER_VARIABLES
from webapp.samples.models import Dataset
from webapp.training.models import ModelVersion
from webapp.training.runs import MAX_EPOCHS, MAX_FOLDS, MAX_MINUTES, MAX_SEED
from webapp.weather.variables import VARIABLES

MODEL_CHOICES = [
    (AUTO, "Best for this machine: try what fits in the time, and keep what validates best"),
    *((key, f"{entry.title}: {entry.summary}") for key, entry in TRAINABLE.items()),
]
PRESET_CHOICES = [
    ("", "Suit the hardware: paper on a GPU, quick on a CPU"),
    ("quick", "Quick: minutes on a CPU"),
    ("paper", "Paper: the published or full recipe, which takes hours or days without a GPU"),
]
SPLIT_CHOICES = [
    ("groups", "By group: a test folder, or else whole days and near-duplicates"),
    ("time", "By time: test on the latest images"),
]


class TrainingForm(forms.Form):
    seldom_needed = ("folds", "seed")

    dataset = forms.ModelChoiceField(Dataset.objects.all(), to_field_name="name", empty_label=None)
    preset = forms.ChoiceField(choices=PRESET_CHOICES, required=False, widget=forms.RadioSelect, initial="")
    epochs = forms.IntegerField(
        min_value=1, max_value=MAX_EPOCHS, required=False, help_text="Leave it empty to use the preset's."
    )
    split = forms.ChoiceField(
        choices=SPLIT_CHOICES, required=False, widget=forms.RadioSelect, initial="groups"
    )
    test_from = forms.DateField(
        required=False,
        widget=forms.DateInput({"type": "date"}),
        help_text="Leave it empty for the date used before, or else for the last fifth of the images.",
    )
    seed = forms.IntegerField(
        min_value=0,
        max_value=MAX_SEED,
        initial=0,
        help_text="Sets the starting weights and the order of images.",
    )


class RunForm(TrainingForm):
    field_order = ["dataset", "model", "minutes", "preset", "epochs", "split", "test_from", "folds"]

    model = forms.ChoiceField(choices=MODEL_CHOICES, widget=forms.RadioSelect, initial=AUTO)
    minutes = forms.IntegerField(
        label="Time budget in minutes",
        min_value=1,
        max_value=MAX_MINUTES,
        required=False,
        initial=AUTO_MINUTES,
    )
    folds = forms.IntegerField(
        min_value=2,
        max_value=MAX_FOLDS,
        required=False,
        help_text="Also cross-validate in this many grouped folds, which trains as many times more.",
    )


class StudyForm(TrainingForm):
    field_order = ["dataset", "only"]

    only = forms.MultipleChoiceField(
        label="Tables",
        choices=[
            (f"{paper.title} paper", [(table.key, table.title) for table in paper.tables])
            for paper in PAPERS.values()
        ],
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="Tick none for all tables of the paper that suits the dataset's task.",
    )


class UploadForm(forms.Form):
    file = forms.FileField(
        label="Model archive",
        widget=forms.FileInput({"accept": ".zip"}),
        help_text="The zip file from a model's page in any skysift installation.",
    )
    dataset = forms.ModelChoiceField(
        Dataset.objects.all(),
        to_field_name="name",
        required=False,
        label="Score it on",
        empty_label="No dataset: keep the scores that it came with",
        help_text="With a dataset, it can be compared with your models, and may get a faster form.",
    )


class TryForm(forms.Form):
    """It asks only for the weather that the model knows."""

    picture = forms.FileField(widget=forms.FileInput({"accept": "image/*"}))

    def __init__(self, version: ModelVersion, *given: object) -> None:
        super().__init__(*given)  # type: ignore[arg-type]
        for name in WEATHER_VARIABLES:
            if name in version.card["weather_ranges"]:
                label = f"{VARIABLES[name].title}, {VARIABLES[name].unit}"
                self.fields[name] = forms.FloatField(label=label, required=False)
