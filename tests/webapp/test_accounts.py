import re
from datetime import timedelta

import pytest
from django.core.management import call_command
from django.test import Client

from webapp.accounts.models import Token, User
from webapp.accounts.users import create_first_admin

PASSWORD = "cirrus over the pass"


def test_an_admin_adds_a_user_who_can_then_sign_in(admin):
    admin.post(
        "/admin/users/new/",
        {"username": "duty", "role": "viewer", "is_active": "on", "new_password": PASSWORD},
    )
    assert User.objects.get(username="duty").role == "viewer"
    assert Client().post("/accounts/login/", {"username": "duty", "password": PASSWORD}).url == "/"


def test_a_weak_password_is_refused_by_page_and_api(admin):
    page = admin.post("/admin/users/new/", {"username": "duty", "role": "viewer", "new_password": "short"})
    api = admin.post("/api/v1/users/", {"username": "duty", "password": "short"})
    assert "too short" in page.text and "too short" in api.json()["detail"]
    assert not User.objects.filter(username="duty").exists()


def test_editing_a_user_keeps_the_password_unless_one_is_given(admin):
    user = User.objects.create_user("duty", password=PASSWORD)
    admin.post(f"/admin/users/{user.pk}/", {"username": "duty", "role": "meteorologist", "is_active": "on"})
    user.refresh_from_db()
    assert user.can_label and user.check_password(PASSWORD)


def test_the_last_admin_cannot_lock_everyone_out(admin):
    for change in ({"role": "viewer"}, {"is_active": False}):
        response = admin.patch(f"/api/v1/users/{admin.user.pk}/", change, "application/json")
        assert "only active admin" in response.json()["detail"]
    assert User.objects.filter(role="admin", is_active=True).exists()


def test_a_token_is_shown_once_stored_hashed_and_can_be_revoked(viewer, meteorologist):
    secret = re.search(r'id="secret">(.*?)<', viewer.post("/accounts/", {"name": "script"}).text)[1]
    token, program = Token.objects.get(), Client(headers={"Authorization": f"Bearer {secret}"})
    assert secret not in viewer.get("/accounts/").text + token.digest
    assert meteorologist.post(f"/accounts/tokens/{token.pk}/revoke/").status_code == 404
    assert program.get("/api/v1/models/").status_code == 200
    viewer.post(f"/accounts/tokens/{token.pk}/revoke/")
    assert program.get("/api/v1/models/").status_code == 401


def test_an_inactive_user_loses_session_and_tokens(viewer):
    program = Client(headers={"Authorization": f"Bearer {Token.issue(viewer.user, 'script')}"})
    User.objects.update(is_active=False)
    assert viewer.get("/monitor/").status_code == 302
    assert program.get("/api/v1/models/").status_code == 401


def test_the_first_admin_gets_a_generated_password_once():
    password = create_first_admin(renew=False)
    assert create_first_admin(renew=False) is None
    assert User.objects.get().check_password(password) and User.objects.get().is_admin
    assert create_first_admin(renew=True) != password


def test_createsuperuser_makes_an_admin():
    call_command("createsuperuser", "--noinput", username="chief", email="", verbosity=0)
    assert User.objects.get().is_admin


def test_an_admin_sees_and_revokes_anyones_tokens(viewer, admin):
    secret = Token.issue(viewer.user, "wall display")
    page = admin.get("/admin/tokens/").text
    assert "wall display" in page and secret not in page
    admin.post(f"/accounts/tokens/{Token.objects.get().pk}/revoke/")
    assert Client().get("/api/v1/models/", headers={"Authorization": f"Bearer {secret}"}).status_code == 401


def test_a_tokens_use_is_noted_once_an_hour(viewer):
    program = Client(headers={"Authorization": f"Bearer {Token.issue(viewer.user, 'script')}"})

    def last_use():
        program.get("/api/v1/models/")
        return Token.objects.get().last_used_at

    first = last_use()
    assert first and last_use() == first
    Token.objects.update(last_used_at=first - timedelta(hours=1))
    assert last_use() > first


@pytest.mark.parametrize("entrance", ["page", "api"])
def test_a_reset_ends_that_persons_sessions_and_nobody_elses(viewer, admin, entrance):
    if entrance == "page":
        form = {"username": "viewer", "role": "viewer", "is_active": "on", "new_password": PASSWORD}
        assert "password is reset" in admin.post(f"/admin/users/{viewer.user.pk}/", form, follow=True).text
    else:
        admin.patch(f"/api/v1/users/{viewer.user.pk}/", {"password": PASSWORD}, "application/json")
    assert viewer.get("/api/v1/models/").status_code == 401
    assert admin.get("/admin/").status_code == 200
    assert Client().post("/accounts/login/", {"username": "viewer", "password": PASSWORD}).url == "/"
