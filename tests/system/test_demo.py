from playwright.sync_api import expect

from ml.tasks import SKY
from tests.system.server import sign_in, wait_for


def test_the_demo_fills_itself_from_real_runs_in_its_own_folder(start, data, page):
    server = start("--demo", probe=True)
    assert server.folder == data / "demo"
    assert not (data / "skysift.sqlite3").exists()

    def is_finished():
        statuses = [status for (status,) in server.query("select status from jobs_job")]
        assert "failed" not in statuses, server.query("select error from jobs_job")
        return statuses == ["succeeded"] * 8

    wait_for(is_finished, seconds=500)
    assert {label for (label,) in server.query("select label from training_prediction")} >= set(
        SKY.class_keys
    )
    assert server.query("select count(*) from samples_sample where reading_id is null") == [(0,)]
    sign_in(page, server)
    expect(page.get_by_text("Demo with synthetic data")).to_be_visible()
    expect(page.locator(".verdict")).to_have_count(2)
    expect(page.locator(".verdict").first).to_contain_text("Sandstorm")
    expect(page.locator(".tile.camera img")).to_have_count(2)
    expect(page.get_by_role("heading", name="Sandstorm at Synthetic highway camera")).to_be_visible(
        timeout=60_000
    )
    page.goto(f"{server.url}/label/synthetic-skies/grid/?source=suggestion")
    expect(page.locator(".guess").first).to_be_visible()
    page.goto(f"{server.url}/satellite/results/1/")
    expect(page.locator("#rasters image")).to_have_count(3)
