import re

from playwright.sync_api import expect

from tests.cameras import PASSWORD, USER, rtsp_server, shot, write_video
from tests.pictures import write
from tests.system.server import Api, is_alive, sign_in, wait_for

COUNT_TONES = """window.tones = 0;
const start = OscillatorNode.prototype.start;
OscillatorNode.prototype.start = function (...given) { window.tones++; start.apply(this, given); };"""


def test_from_adding_a_camera_to_a_confirmed_storm_and_its_all_clear(start, page, web):
    server = start()
    page.add_init_script(COUNT_TONES)
    sign_in(page, server)
    page.get_by_role("link", name="Add a camera").first.click()
    page.get_by_label("Address").fill(f"{web.url}/digest")
    page.get_by_label("User name").fill(USER)
    page.get_by_role("button", name="Test").click()
    expect(page.get_by_text("another user name or password")).to_be_visible()
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Test").click()
    expect(page.get_by_alt_text("What the camera shows now")).to_be_visible()
    for label, text in (("Name", "Gate"), ("Station", "Kashgar"), ("Seconds between frames", "1")):
        page.get_by_label(label, exact=True).fill(text)
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("heading", name="No storm")).to_be_visible(timeout=90_000)

    page.get_by_role("link", name="Overview").click()
    page.get_by_role("link", name="Add a channel").click()
    page.get_by_label("Name").fill("Duty")
    page.get_by_label("Address").fill(web.hook)
    page.get_by_role("button", name="Save").click()
    page.get_by_role("button", name="Send a test").click()
    page.get_by_role("link", name="Monitor").click()
    page.get_by_label("Sound").check()
    page.get_by_role("heading", name="Monitor").click()
    web.kind = "storm"
    expect(page.get_by_role("heading", name="1 sandstorm event open")).to_be_visible()
    page.wait_for_function("() => tones === 4")
    page.get_by_role("button", name="Acknowledge").click()
    page.get_by_role("link", name="Sandstorm at Gate").click()
    expect(page.locator("#attention image").first).to_be_visible()
    page.get_by_label("Comment").fill("Seen from the tower")
    page.get_by_role("button", name="Confirm").click()
    expect(page.get_by_text("Seen from the tower")).to_be_visible()
    expect(page.get_by_role("link", name="the labelling queue of sandstorm-cameras")).to_be_visible()
    web.kind = "clear"
    wait_for(lambda: len(web.posts) == 3)
    assert web.titles == ["A test from skysift", "Sandstorm at Gate", "All clear at Gate"]
    assert f"{server.url}/monitor/live/events/1/" in web.posts[1]["message"]

    page.get_by_role("link", name="Camera", exact=True).click()
    expect(page.locator("#scrubber output")).to_contain_text(re.compile(r"Sandstorm >?9\d%"))
    page.get_by_label("Frame", exact=True).press("End")
    expect(page.locator("#scrubber output")).to_contain_text(re.compile(r"Sandstorm <?[12]?\d%"))
    page.get_by_role("link", name="Mask and thresholds").click()
    page.wait_for_load_state()
    box = page.locator("#masking").bounding_box()
    page.mouse.move(box["x"] + 1, box["y"] + box["height"] * 0.8)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] + 9, box["y"] + box["height"] + 9)
    page.mouse.up()
    page.get_by_role("button", name="Save").click()
    page.wait_for_url("**/monitor/live/cameras/1/")
    assert server.query("select mask from monitoring_camera") == [("[[0.0, 80.0, 100.0, 100.0]]",)]

    children = server.children()
    server.stop()
    expect(page.get_by_text("The server does not answer")).to_be_visible()
    assert not any(map(is_alive, children))
    page.goto("about:blank")
    page.problems.clear()


def test_every_source_is_watched_beside_hung_cameras_and_a_dead_worker_is_told(start, web, tmp_path):
    server = start()
    api = Api(server)
    api("channels", {"name": "Duty", "address": web.hook})
    write(tmp_path / "ftp/first.jpg", shot("storm"))
    with rtsp_server(write_video(tmp_path / "a.mp4", ("storm", 4))) as stream:
        sources = [("snapshot", f"{web.url}/hung")] * 10 + [("snapshot", f"{web.url}/basic")]
        sources += [("mjpeg", f"{web.url}/mjpeg"), ("rtsp", stream), ("folder", str(tmp_path / "ftp"))]
        for number, (source, address) in enumerate(sources):
            login = {"username": USER, "password": PASSWORD, "interval_s": 1}
            api(
                "cameras",
                {"name": f"C{number}", "station": "S", "source": source, "address": address, **login},
            )
        judged = "select distinct camera_id, outcome from monitoring_frame where storm >= 0 order by 1"
        wait_for(lambda: len(server.query(judged)) == 4)
    assert server.query(judged) == [(11, "other"), (12, "other"), (13, "sandstorm"), (14, "sandstorm")]
    wait_for(lambda: api("cameras/1")["fault"] == "The camera gave no picture in time.")

    [analysis] = server.children("run_watch", "analysis")
    analysis.kill()
    wait_for(lambda: "The analysis worker died" in web.titles)
    write(tmp_path / "ftp/second.jpg", shot("clear"))
    wait_for(lambda: (14, "other") in server.query(judged))
