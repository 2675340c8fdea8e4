from playwright.sync_api import expect

from tests.cameras import shot
from tests.system.server import Api, manage, sign_in

INLINE_SCRIPT = """() => new Promise((done) => {
  document.addEventListener("securitypolicyviolation", (event) => done(event.effectiveDirective));
  document.body.append(Object.assign(document.createElement("script"), { text: "document.title = 'ran'" }));
})"""


def test_the_settings_behind_https_pass_djangos_deployment_checks(data):
    check = ("check", "--deploy", "--fail-level", "WARNING")
    assert manage(data, *check, SKYSIFT_PUBLIC_URL="https://sky.example.org").returncode == 0
    assert "SECURE_SSL_REDIRECT" in manage(data, *check).stderr


def test_the_policy_stops_inline_scripts_but_not_the_map_or_the_api_reference(start, page, web):
    server = start(SKYSIFT_MAP_TILES=f"{web.url}/{{z}}/{{x}}/{{y}}.jpg")
    Api(server)(
        "cameras", {"name": "Gate", "station": "A", "source": "push", "latitude": 39, "longitude": 76}
    )
    # The policy is applied before a request gets here.
    tile = {
        "body": shot("clear"),
        "content_type": "image/jpeg",
        "headers": {"Access-Control-Allow-Origin": "*"},
    }
    page.route(f"{web.url}/**", lambda route: route.fulfill(**tile))
    with page.expect_response(f"{web.url}/**"):
        sign_in(page, server)
    page.locator("#positions").hover()
    with page.expect_download():
        page.locator("#positions .modebar-btn").last.click()

    page.goto(f"{server.url}/api/docs/")
    operation = page.locator("#operations-cameras-cameras_list")
    operation.get_by_role("button").first.click()
    operation.get_by_role("button", name="Try it out").click()
    operation.get_by_role("button", name="Execute").click()
    expect(operation.locator(".live-responses-table")).to_contain_text("Gate")
    assert page.problems == []

    assert page.evaluate(INLINE_SCRIPT) == "script-src-elem" and page.title() != "ran"
    assert "Content Security Policy" in page.problems.pop()
