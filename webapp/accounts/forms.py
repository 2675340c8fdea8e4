from typing import Any

from django import forms
from django.contrib.auth import authenticate
from django.contrib.auth.forms import PasswordChangeForm
from django.http import HttpRequest

from webapp.accounts.access import user_of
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
            password = self.fields["new_password"]
            password.required, password.label = False, "Reset the password"
            password.help_text = (
                "Leave empty to keep the present one. A new password, of at least 10 characters, signs this "
                "person out everywhere and lifts a sign-in lock. Their tokens work until you revoke them."
            )


class PasswordForm(PasswordChangeForm):
    def __init__(self, request: HttpRequest) -> None:
        super().__init__(user_of(request), request.POST or None)
        self.request = request
        self.fields["new_password1"].help_text = "At least 10 characters."
        self.fields["new_password2"].help_text = ""

    def clean_old_password(self) -> str:
        """Checked as at sign-in, so that wrong guesses count towards the same lock."""
        password = self.cleaned_data["old_password"]
        if not authenticate(self.request, username=self.user.get_username(), password=password):
            raise forms.ValidationError(self.error_messages["password_incorrect"])
        return password


class DisplayForm(forms.ModelForm):
    class Meta:
        model = User
        fields = ["clock", "wind_unit", "hears_events"]


class TokenForm(forms.ModelForm):
    class Meta:
        model = Token
        fields = ["name"]
        labels = {"name": "What will use it?"}
