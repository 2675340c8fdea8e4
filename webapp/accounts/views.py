from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.forms import PasswordChangeForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from webapp.accounts.access import requires, user_of
from webapp.accounts.forms import DisplayForm, TokenForm, UserForm
from webapp.accounts.models import Role, Token, User
from webapp.accounts.users import save_user
from webapp.core.pages import errors_into


@requires(Role.VIEWER)
def account(request: HttpRequest) -> HttpResponse:
    form, secret = TokenForm(request.POST or None), None
    if form.is_valid():
        form, secret = TokenForm(), Token.issue(user_of(request), form.cleaned_data["name"])
    return render(request, "accounts/account.html", {"form": form, "secret": secret})


@requires(Role.VIEWER)
@require_POST
def revoke_token(request: HttpRequest, pk: int) -> HttpResponse:
    get_object_or_404(user_of(request).tokens, pk=pk).delete()
    messages.success(request, "The token is revoked.")
    return redirect("account")


@requires(Role.VIEWER)
@require_POST
def set_display(request: HttpRequest) -> HttpResponse:
    form = DisplayForm(request.POST, instance=user_of(request))
    if form.is_valid():
        form.instance.save(update_fields=form.Meta.fields)
    return HttpResponse(status=400 if form.errors else 204)


@requires(Role.VIEWER)
def change_password(request: HttpRequest) -> HttpResponse:
    form = PasswordChangeForm(user_of(request), request.POST or None)
    form.fields["new_password1"].help_text = "At least 10 characters."
    form.fields["new_password2"].help_text = ""
    if form.is_valid():
        update_session_auth_hash(request, form.save())
        messages.success(request, "Your password is changed.")
        return redirect("account")
    return render(request, "form_page.html", {"form": form, "title": "Change password", "action": "Change"})


@requires(Role.ADMIN)
def user_list(request: HttpRequest) -> HttpResponse:
    return render(request, "accounts/users.html", {"users": User.objects.all()})


@requires(Role.ADMIN)
def edit_user(request: HttpRequest, pk: int | None = None) -> HttpResponse:
    instance = get_object_or_404(User, pk=pk) if pk else None
    title = f"Edit {instance}" if instance else "Add a user"
    form = UserForm(request.POST or None, instance=instance)
    if form.is_valid():
        with errors_into(form):
            user = save_user(form.instance, form.cleaned_data["new_password"])
            update_session_auth_hash(request, user)
            messages.success(request, f"{user} is saved.")
            return redirect("users" if user.is_admin or user != request.user else "home")
    return render(request, "form_page.html", {"form": form, "title": title, "action": "Save"})
