import re
from html import unescape

import pytest

from tests.pictures import write_pictures
from tests.webapp.helpers import give, import_log, work_off_queue
from webapp.gallery import paging
from webapp.importing.images import Destination, import_folder
from webapp.monitoring.deployments import deploy
from webapp.samples.models import Sample

GALLERY = "/data/datasets/skies/"


def shown(page):
    return re.findall(r'alt="(\w)[^"]*" loading', page.text)


def follow(client, page, text):
    link = re.search(rf'href="([^"]*)">{text}<', page.text)
    return link and client.get(unescape(link[1] if link[1][0] == "/" else GALLERY + link[1]))


@pytest.fixture
def pictures(tmp_path, meteorologist, admin):
    roof = ["a_20240501_080000", "b_20240501_120000", "c_20240501_120000", "d_20240502_080000"]
    write_pictures(
        tmp_path, *(f"roof/{name}.jpg" for name in roof), "yard/e_20240503_080000.jpg", "x/f.jpg", "x/g.jpg"
    )
    for folder, station in (("roof", "Roof"), ("yard", "Yard"), ("x", "")):
        import_folder(tmp_path / folder, Destination("skies", "sky", station, "Asia/Shanghai"))
    import_log(
        "time,temperature,wind\n2024-05-01 08:00,-2,1\n2024-05-01 12:00,0,14\n2024-05-02 08:00,9.5,",
        "Roof",
        "",
    )
    named = {sample.path[0]: sample for sample in Sample.objects.all()}
    for client, name, label in (
        (admin, "a", "cirrus"),
        (meteorologist, "b", "cirrus"),
        (admin, "e", "night"),
    ):
        give(client, named[name], label)


@pytest.mark.parametrize("effort", [1, 2, 300])
def test_each_filter_shows_counts_and_exports_the_same_pictures(pictures, meteorologist, monkeypatch, effort):
    monkeypatch.setattr(paging, "TRIED_FIRST", effort)
    monkeypatch.setattr(paging, "NEWEST_READINGS", effort)
    for query, expected in {
        "": "edcbagf",
        "label=cirrus": "ba",
        "status=open": "dcgf",
        "reason=night": "e",
        "station=Roof": "dcba",
        "labeller=admin": "ea",
        "labeller=nobody": "",
        "since=2024-05-01T12:00&until=2024-05-02T08:00": "dcb",
        "until=2024-05-01T00:00Z": "a",
        "since=2024-05-01&until=2024-05-01": "cba",
        "temperature_c_max=0": "cba",
        "temperature_c_min=0&wind_speed_ms_min=10&label=cirrus": "b",
    }.items():
        page = meteorologist.get(f"{GALLERY}?{query}")
        assert "".join(shown(page)) == expected, query
        if counted := re.search(r'data-url="([^"]*)"', page.text):
            assert meteorologist.get(unescape(counted[1])).json()["count"] == len(expected), query
        if expected and query != "status=open":
            lines = follow(meteorologist, page, "CSV").getvalue().decode().splitlines()
            assert {line[0] for line in lines[1:]} == set(expected) & set("abe"), query


def test_pages_go_both_ways_through_equal_and_unknown_times(pictures, meteorologist, monkeypatch):
    monkeypatch.setattr(paging, "TRIED_FIRST", 1)
    monkeypatch.setattr(paging, "NEWEST_READINGS", 2)
    for size, query, expected in (
        (1, "", "edcbagf"),
        (3, "", "edcbagf"),
        (1, "temperature_c_max=20", "dcba"),
    ):
        monkeypatch.setattr(paging, "PAGE_SIZE", size)
        pages = [meteorologist.get(f"{GALLERY}?{query}")]
        while older := follow(meteorologist, pages[-1], "Older"):
            pages.append(older)
        assert "".join(name for page in pages for name in shown(page)) == expected
        for page, earlier in zip(pages[1:], pages, strict=False):
            assert shown(follow(meteorologist, page, "Newer")) == shown(earlier)


@pytest.mark.parametrize(
    "query",
    ["since=soon", "since=0001-01-01T00:00", "temperature_c_min=warm", "status=lost", "disagrees_with=1e99"],
)
def test_a_bad_filter_is_named_and_matches_nothing(pictures, meteorologist, query):
    page = meteorologist.get(f"{GALLERY}?{query}")
    assert shown(page) == [] and f'role="alert">{query[:5]}' in page.text
    assert meteorologist.get(f"/api/v1/exports/?dataset=skies&{query}").status_code == 400


def test_the_filter_for_disagreement_follows_the_present_label(version, meteorologist):
    deploy(version, None)
    work_off_queue()
    predicted = {one.sample: one.label for one in version.predictions.filter(is_test=False)}
    odd, unusable, *rest = predicted
    for sample in rest:
        give(meteorologist, sample, predicted[sample])
    give(meteorologist, odd, "other" if predicted[odd] == "sandstorm" else "sandstorm")
    give(meteorologist, unusable, "glare")
    found = meteorologist.get(f"/api/v1/samples/?disagrees_with={version.pk}").json()["results"]
    assert [one["id"] for one in found] == [odd.pk]
    assert f">{version}</option>" in meteorologist.get("/data/datasets/frames/").text
