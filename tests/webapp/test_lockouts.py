from datetime import timedelta

import pytest
from axes.models import AccessAttempt
from django.core.management import CommandError, call_command
from django.db.models import F
from django.test import Client

from webapp.accounts.lockouts import ADDRESS_LIMIT
from webapp.accounts.models import User
from webapp.audit.models import Entry

PASSWORD, NEW, TYPO = "cirrus over the pass", "stratus in the valley", "cirrus over the pess"


@pytest.fixture(autouse=True)
def duty():
    return User.objects.create_user("duty", password=PASSWORD)


def sign_in(password, name="duty", browser=None, **origin):
    return (browser or Client()).post("/accounts/login/", {"username": name, "password": password}, **origin)


def fail(times, name="duty"):
    return [sign_in(TYPO, name).status_code for _ in range(times)]


def try_names(count=ADDRESS_LIMIT, address="127.0.0.1"):
    return {sign_in(TYPO, f"name{one}", REMOTE_ADDR=address.format(one)).status_code for one in range(count)}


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


def test_an_address_that_tries_many_names_is_locked_for_all_and_more_tries_do_not_prolong_that():
    assert try_names(ADDRESS_LIMIT - 1) == {200} and sign_in(PASSWORD).status_code == 302
    assert fail(2, "another") == [200, 429]
    let_pass(7)
    assert try_names(3) == {429}
    page = sign_in(PASSWORD, headers={"X-Forwarded-For": "127.0.0.2"})
    assert "from your address, so nobody" in page.text and "Try again in 3 minutes." in page.text
    assert sign_in(PASSWORD, REMOTE_ADDR="127.0.0.2").status_code == 302
    let_pass(3)
    assert sign_in(PASSWORD).status_code == 302
    assert list(map(str, Entry.objects.all())) == ["locked address 127.0.0.1"]


def test_a_locked_address_spares_a_browser_for_those_who_have_signed_in_with_it(duty):
    colleague, desk = User.objects.create_user("colleague", password=PASSWORD), Client()
    sign_in(PASSWORD, browser=desk)
    desk.post("/accounts/logout/")
    try_names()
    assert sign_in(PASSWORD, browser=desk).status_code == 302
    desk.cookies[f"skysift_session_known_{colleague.pk}"] = desk.cookies[
        f"skysift_session_known_{duty.pk}"
    ].value
    assert sign_in(PASSWORD, "colleague", desk).status_code == 429
    assert [sign_in(TYPO, browser=desk).status_code for _ in range(5)] == [200] * 4 + [429]
    assert Entry.objects.filter(kind="address").count() == 1


@pytest.mark.parametrize(
    ("tried_from", "same", "other"),
    [
        ("2001:db8::{}", "2001:db8::ffff", "2001:db8:0:1::1"),
        ("::ffff:192.0.2.1", "192.0.2.1", "::ffff:192.0.2.2"),
        ("unknown", "", "::1"),
    ],
)
def test_what_counts_as_one_address(tried_from, same, other):
    try_names(address=tried_from)
    assert [sign_in(PASSWORD, REMOTE_ADDR=one).status_code for one in (same, other)] == [429, 302]


@pytest.mark.parametrize(
    ("command", "name"), [(["axes_reset"], "all"), (["axes_reset_ip", "127.0.0.1"], "127.0.0.1")]
)
def test_a_command_lifts_locks_and_is_recorded(command, name):
    fail(5), try_names()
    call_command(*command)
    assert sign_in(PASSWORD).status_code == 302
    entry = Entry.objects.first()
    assert (entry.request, str(entry)) == (f"skysift {command[0]}", f"deleted sign-in locks {name}")


@pytest.mark.parametrize("address", ["2001:db8::7", "::ffff:192.0.2.1"])
def test_a_lock_is_lifted_by_any_address_that_it_holds(address):
    assert [sign_in(TYPO, REMOTE_ADDR=address).status_code for _ in range(5)][-1] == 429
    call_command("axes_reset_ip", address)
    assert sign_in(PASSWORD, REMOTE_ADDR=address).status_code == 302


@pytest.mark.parametrize("text", ["duty", ""])
def test_what_is_no_address_lifts_no_lock(text):
    fail(5)
    with pytest.raises(CommandError, match="is not an IP address"):
        call_command("axes_reset_ip", text)
    assert sign_in(PASSWORD).status_code == 429 and not Entry.objects.filter(action="deleted")
