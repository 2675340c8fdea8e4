from datetime import timedelta

import pytest
from axes.models import AccessAttempt
from django.core.management import call_command
from django.db.models import F
from django.test import Client

from webapp.accounts.models import User
from webapp.audit.models import Entry

PASSWORD, NEW, TYPO = "cirrus over the pass", "stratus in the valley", "cirrus over the pess"


@pytest.fixture(autouse=True)
def duty():
    return User.objects.create_user("duty", password=PASSWORD)


def sign_in(password, name="duty", **origin):
    return Client().post("/accounts/login/", {"username": name, "password": password}, **origin)


def fail(times, name="duty"):
    return [sign_in(TYPO, name).status_code for _ in range(times)]


def let_pass(minutes):
    AccessAttempt.objects.update(attempt_time=F("attempt_time") - timedelta(minutes=minutes))


def test_the_fifth_wrong_password_locks_for_ten_minutes_which_more_tries_do_not_prolong():
    assert fail(5) == [200] * 4 + [429]
    assert "Try again in 10 minutes" in sign_in(PASSWORD).text
    let_pass(7)
    assert "Try again in 3 minutes" in sign_in(TYPO).text
    let_pass(3)
    assert sign_in(PASSWORD).status_code == 302
    assert list(Entry.objects.values_list("action", "name", "address")) == [("locked", "duty", "127.0.0.1")]


def test_a_lock_holds_one_name_at_one_address_whatever_the_headers_say():
    User.objects.create_user("colleague", password=PASSWORD)
    fail(5)
    assert sign_in(PASSWORD, headers={"X-Forwarded-For": "127.0.0.2", "User-Agent": "x"}).status_code == 429
    assert sign_in(PASSWORD, "colleague").status_code == 302
    assert sign_in(PASSWORD, REMOTE_ADDR="127.0.0.2").status_code == 302


def test_signing_in_forgets_earlier_typos():
    fail(4)
    sign_in(PASSWORD)
    assert fail(4) == [200] * 4


def test_an_admins_reset_lifts_the_lock(admin, duty):
    fail(5)
    admin.patch(f"/api/v1/users/{duty.pk}/", {"password": NEW}, "application/json")
    assert sign_in(NEW).status_code == 302


def test_changepassword_lifts_the_lock_and_is_recorded(monkeypatch):
    fail(5)
    monkeypatch.setattr("getpass.getpass", lambda prompt: NEW)
    call_command("changepassword", "duty")
    assert sign_in(NEW).status_code == 302
    entry = Entry.objects.first()
    assert (entry.request, entry.name, list(entry.changes)) == (
        "skysift changepassword",
        "duty",
        ["password"],
    )


def test_guesses_in_the_password_form_count_too_and_are_stored_nowhere(duty, caplog):
    client = Client()
    client.force_login(duty)

    def change(old):
        form = {"old_password": old, "new_password1": NEW, "new_password2": NEW}
        return client.post("/accounts/password/", form).status_code

    assert [change(TYPO) for _ in range(5)] + [change(PASSWORD)] == [200] * 4 + [429] * 2
    # As when a password is typed where the name goes.
    assert fail(5, name=PASSWORD) == [200] * 4 + [429]
    kept = f"{list(AccessAttempt.objects.values())} {list(Entry.objects.values())} {caplog.text}"
    assert "(no such account)" in kept and "cirrus" not in kept and "stratus" not in kept
    let_pass(10)
    assert change(PASSWORD) == 302
    assert client.get("/accounts/").status_code == 200 and sign_in(NEW).status_code == 302
