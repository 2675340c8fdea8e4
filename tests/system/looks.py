"""What every page must pass: axe and no sideways scrolling, in light and dark, wide and on a phone."""

from axe_playwright_python.base import AXE_SCRIPT
from playwright.sync_api import expect

SCREENS = {"phone": {"width": 390, "height": 844}, "wide": {"width": 1440, "height": 900}}
# The dark theme changes nothing but colours, so the other rules would only take time.
RULES = {"light": {}, "dark": {"runOnly": ["color-contrast", "link-in-text-block"]}}
HOLD_STILL = """document.addEventListener("htmx:beforeRequest", (event) => event.preventDefault());
    document.addEventListener("htmx:beforeSwap", ({ detail }) => (detail.shouldSwap = false))"""
NEXT_FRAMES = "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"
VIOLATIONS = """async (options) => (await axe.run({ ...options, resultTypes: ["violations"] })).violations
    .map(({ id, nodes }) => `${id} at ${nodes[0].html.slice(0, 150)}`)"""


def faults_of(page):
    """The page no longer refreshes itself afterwards."""
    page.evaluate(HOLD_STILL)
    page.evaluate(AXE_SCRIPT)
    faults = []
    for screen, size in SCREENS.items():
        page.set_viewport_size(size)
        for scheme, rules in RULES.items():
            page.emulate_media(color_scheme=scheme)
            expect(page.locator(".chart:not(:has(svg))")).to_have_count(0)
            page.evaluate(NEXT_FRAMES)
            faults += [f"{screen}, {scheme}: {one}" for one in page.evaluate(VIOLATIONS, rules)]
        if (width := page.evaluate("document.documentElement.scrollWidth")) > size["width"]:
            faults.append(f"{screen}: it is {width} pixels wide, and scrolls sideways")
    page.emulate_media(color_scheme="light")
    return faults
