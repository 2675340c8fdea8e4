from typing import Any

from django import forms

from webapp.accounts.models import Token, User


class UserForm(forms.ModelForm):
    new_password = forms.CharField(
        label="Password",
        strip=False,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        help_text="At least 10 characters.",
    )

    class Meta:
        model = User
        fields = ["username", "role", "is_active"]
        labels = {"is_active": "May sign in"}
        help_texts = {
            "username": "",
            "role": "Viewers see dashboards. Meteorologists also import and label. "
            "Admins also train, deploy and manage users.",
            "is_active": "Clear this when someone leaves. Their labels stay, and their tokens stop working.",
        }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.instance.pk:
            self.fields["new_password"].required = False
            self.fields["new_password"].help_text = "Leave empty to keep the present password."


class DisplayForm(forms.ModelForm):
    class Meta:
        model = User
        fields = ["clock", "wind_unit", "hears_events"]


class TokenForm(forms.ModelForm):
    class Meta:
        model = Token
        fields = ["name"]
        labels = {"name": "What will use it?"}
