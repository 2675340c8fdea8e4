from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.forms import AuthenticationForm
from django.contrib.auth.views import LoginView
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from webapp.accounts import known_browsers
from webapp.accounts.access import requires, user_of
from webapp.accounts.forms import DisplayForm, PasswordForm, TokenForm, UserForm
from webapp.accounts.models import Role, Token, User
from webapp.accounts.users import save_user
from webapp.core.pages import back, errors_into


class SignIn(LoginView):
    template_name = "accounts/login.html"

    def form_valid(self, form: AuthenticationForm) -> HttpResponse:
        response = super().form_valid(form)
        known_browsers.remember(response, user_of(self.request))
        return response


@requires(Role.VIEWER)
def account(request: HttpRequest) -> HttpResponse:
    form, secret = TokenForm(request.POST or None), None
    if form.is_valid():
        form, secret = TokenForm(), Token.issue(user_of(request), form.cleaned_data["name"])
    return render(request, "accounts/account.html", {"form": form, "secret": secret})


@requires(Role.VIEWER)
@require_POST
def revoke_token(request: HttpRequest, pk: int) -> HttpResponse:
    user = user_of(request)
    get_object_or_404(Token.objects.all() if user.is_admin else user.tokens, pk=pk).delete()
    messages.success(request, "The token is revoked.")
    return back(request)


@requires(Role.ADMIN)
def token_list(request: HttpRequest) -> HttpResponse:
    tokens = Token.objects.select_related("user").order_by("user__username", "-id")
    return render(request, "accounts/tokens.html", {"tokens": tokens})


@requires(Role.VIEWER)
@require_POST
def set_display(request: HttpRequest) -> HttpResponse:
    form = DisplayForm(request.POST, instance=user_of(request))
    if form.is_valid():
        form.instance.save(update_fields=form.Meta.fields)
    return HttpResponse(status=400 if form.errors else 204)


@requires(Role.VIEWER)
def change_password(request: HttpRequest) -> HttpResponse:
    form = PasswordForm(request)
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
            password = form.cleaned_data["new_password"]
            user = save_user(form.instance, password)
            update_session_auth_hash(request, user)
            reset = " The password is reset, and their other sessions are ended." if pk and password else ""
            messages.success(request, f"{user} is saved.{reset}")
            return redirect("users" if user.is_admin or user != request.user else "home")
    return render(request, "form_page.html", {"form": form, "title": title, "action": "Save"})
