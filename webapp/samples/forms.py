from django import forms

from webapp.weather.models import Station


class StationForm(forms.ModelForm):
    class Meta:
        model = Station
        fields = ["name", "timezone", "tolerance_minutes", "latitude", "longitude"]
        widgets = {"timezone": forms.TextInput({"list": "zones"})}
