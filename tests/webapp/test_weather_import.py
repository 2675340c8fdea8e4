"""A saved zone against a given one, and the command's JSON."""

import io
import json
from datetime import datetime

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from django.urls import reverse

from ml.errors import InputError
from tests.webapp.helpers import import_log, read
from webapp.weather.logs.mapping import SETTLE, Mapping
from webapp.weather.models import Reading

SAVED = Mapping(missing=["-1"], zone="UTC+08:00")
LATER = "time,temp\n2024-05-02 12:00,20"


def hour_in_utc(report):
    [reading] = report.log.readings
    return reading["time_utc"].hour


@pytest.fixture
def saved(db):
    import_log("time,temp\n2024-05-01 12:00,20", timezone="", mapping=SAVED)


def test_a_zone_that_contradicts_the_saved_one_is_refused_with_the_way_out(saved):
    with pytest.raises(InputError, match=r"saved for Kashgar .* UTC\+08:00, but you gave UTC") as refusal:
        import_log(LATER, timezone="UTC")
    assert Reading.objects.count() == 1
    advised = Mapping.parse(str(refusal.value).partition(SETTLE)[2].rstrip("."))
    assert advised == Mapping(missing=["-1"], zone="UTC")
    assert hour_in_utc(import_log(LATER, timezone="UTC", mapping=advised)) == 12


@pytest.mark.parametrize("timezone", ["", "+08", "Asia/Shanghai"])
def test_the_saved_zone_holds_where_nothing_contradicts_it(saved, timezone):
    assert hour_in_utc(import_log(LATER, timezone=timezone)) == 4


def test_times_that_state_their_zone_need_neither(saved):
    assert hour_in_utc(import_log(LATER.replace(":00", ":00Z"), timezone="Europe/Berlin")) == 12


def test_the_preview_tells_of_the_contradiction(saved, meteorologist):
    upload = {"file": SimpleUploadedFile("log.csv", LATER.encode()), "station": "Kashgar", "timezone": "UTC"}
    page = meteorologist.post(reverse("import-weather"), upload, follow=True)
    assert page.context["question"].endswith(
        "you gave UTC. Leave out the time zone, or change the mapping's."
    )
    assert page.context["form"]["zone"].value() == "UTC+08:00"
    address, form = page.redirect_chain[-1][0], {"station": "Kashgar", "timezone": "UTC", "import": ""}
    assert "you gave UTC" in meteorologist.post(address, form | {"zone": "UTC+08:00"}).context["question"]
    assert meteorologist.post(address, form).context["report"].log.zone == "UTC"


def test_the_commands_json_holds_every_reading_in_file_order(db, tmp_path, monkeypatch):
    monkeypatch.setattr("webapp.weather.logs.records.ROWS_AT_ONCE", 700)
    rows = [
        f"{1714521600 - 60 * row},{'ÖB'[row % 2]},{row % 90 / 3},{row % 7 or ''},{'' if row % 3 else 'DU SA'}"
        for row in range(2500)
    ]
    log, out = tmp_path / "log.csv", io.StringIO()
    log.write_text("\n".join(["time,station,temp,wind,wxcodes", *rows]))
    call_command("import_weather", log, "--station", "Here", "--dry-run", "--json", stdout=out)
    document = json.loads(out.getvalue())
    given = [one | {"time_utc": datetime.fromisoformat(one["time_utc"])} for one in document["readings"]]
    assert given == read(log.read_text()).readings and len(given) == document["read"] == 2500
    assert (given[0]["dust_observed"], given[0]["wind_speed_ms"]) == (["DU", "SA"], None)
    assert document["readings"][0]["time_utc"] == document["last"] == "2024-05-01T00:00:00Z"
