"""Each runs on both databases, which by themselves would answer differently."""

import pytest
from django.db import transaction

from webapp.monitoring.models import Camera


@pytest.mark.parametrize(
    "address",
    ["/label/a%00b/", "/admin/audit/?search=%00", "/api/v1/labels/?dataset=%00", "/api/v1/jobs/%00/"],
)
def test_a_nul_in_an_address_is_refused(admin, address):
    response = admin.get(address)
    assert response.status_code == 400 and "NUL character" in response.text


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"dataset": "a\0b"}, "NUL character"),
        ({"dataset": "\ud800"}, "Invalid value"),
        ({"password": "x" * 201}, "200 characters"),
        ({"station": "x" * 101}, "100 characters"),
        ({"keep_days": 2**31}, "less than or equal"),
    ],
)
def test_a_value_that_cannot_be_stored_is_refused(admin, fields, reason):
    camera = {"name": "Gate", "station": "Kashgar", "source": "push"} | fields
    with transaction.atomic():
        response = admin.post("/api/v1/cameras/", camera, "application/json")
    assert response.status_code == 400 and reason in response.text
    assert not Camera.objects.exists()


def test_a_huge_id_in_a_path_is_not_found(admin):
    for address in ("/admin/jobs/{}/", "/admin/users/{}/", "/api/v1/jobs/{}/"):
        assert admin.get(address.format(10**30)).status_code == 404


def test_an_unknown_host_is_told_so(admin):
    response = admin.get("/", headers={"Host": "other.invalid"})
    assert response.status_code == 400 and "does not answer to" in response.text


def test_a_form_with_too_many_fields_is_refused_in_json(admin):
    response = admin.post("/api/v1/stations/", "a=1&" * 2000, "application/x-www-form-urlencoded")
    assert response.status_code == 400 and "too many fields" in response.json()["detail"]


def test_json_that_is_nested_without_end_is_refused(admin):
    response = admin.post("/api/v1/stations/", "[" * 100_000, "application/json")
    assert response.status_code == 400 and "nested too deeply" in response.json()["detail"]
