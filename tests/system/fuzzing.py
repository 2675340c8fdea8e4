"""schemathesis against a real server. It is given only operations that are known to be harmless."""

import json
import subprocess
import sys
from pathlib import Path
from urllib.request import Request, urlopen

from tests.cameras import shot
from tests.pictures import write_classes

# Left out: whatever takes an address or a folder, or contacts one.
HARMLESS_WRITES = {
    *("cameras_frames_create", "cameras_readings_create", "cameras_token_create", "datasets_partial_update"),
    *("events_act_create", "frames_label_create", "jobs_cancel_create", "queue_create"),
    *("imports_images_create", "imports_labels_create", "imports_weather_create"),
    *("labels_create", "labels_undo_create", "label_batches_create", "label_batches_undo_create"),
    *("scenes_update", "scenes_partial_update", "silences_create", "silences_destroy"),
    *("stations_create", "stations_partial_update", "stations_readings_create"),
    *("users_create", "users_partial_update", "weather_imports_undo_create"),
}
# For a server without workers, and a run of their own, as they remove what the others need.
HEAVY_WRITES = {
    *("deployments_create", "experiments_create", "reconstructions_create", "runs_create", "studies_create"),
    *("models_create", "models_predict_create", "models_time_create", "videos_create"),
    *("scenes_create", "sites_fill_create", "datasets_restore_create"),
    *("cameras_destroy", "channels_destroy", "datasets_destroy", "models_destroy", "scenes_destroy"),
}
# So that requests get past the look-up, to the data that `fill` makes.
EXAMPLES = {"id": 1, "sample": 1, "camera": 1, "dataset": "frames", "station": "Kashgar", "label": "other"}
CONFIG = """
max-redirects = 0
[generation]
with-security-parameters = false
[phases.coverage]
# It would try the methods that were left out.
unexpected-methods = []
"""
SEED = """
from datetime import date
from pathlib import Path
from ml.synthetic.satellite import write_series
from webapp.importing.images import Destination, import_folder
from webapp.satellite.scenes import add_scenes
folder = Path({folder!r})
import_folder(folder / "frames", Destination("frames", "sandstorm", "Kashgar", "UTC"))
write_series(folder / "series", date(2024, 6, 30), size=48)
add_scenes("Fields", folder / "series")
"""


def fill(server, api, folder):
    write_classes(folder / "frames")
    seeded = server.manage("shell", "--no-imports", "-c", SEED.format(folder=str(folder)))
    assert seeded.returncode == 0, seeded.stderr
    assert api("users", {"username": "duty", "password": "cirrus over the pass"})["id"] == 2
    api("stations/1/readings", {"time_utc": "2024-05-01T10:00:00Z", "temperature_c": 20})
    api("cameras", {"name": "Gate", "station": "Kashgar", "source": "push"})
    send(api, "/api/v1/cameras/1/frames/", shot("storm"))


def send(api, path, picture=None):
    headers = {"Authorization": f"Bearer {api.token}", "Content-Type": "image/jpeg"}
    with urlopen(Request(api.url + path, picture, headers)) as response:
        return json.load(response)


def harmless_schema(api, writes):
    schema = send(api, "/api/schema/?format=json")
    paths = schema["paths"]
    for path, operations in paths.items():
        paths[path] = {
            method: one
            for method, one in operations.items()
            if method == "get" or one["operationId"] in writes
        }
    # Always the second account, or the fuzzer could switch its own off.
    if edit_user := paths["/api/v1/users/{id}/"].pop("patch", None):
        paths["/api/v1/users/2/"] = {"patch": edit_user | {"parameters": []}}
    parameters = [
        (parameter["name"], parameter["schema"])
        for operations in paths.values()
        for operation in operations.values()
        for parameter in operation.get("parameters", [])
    ]
    fields = [
        item for one in schema["components"]["schemas"].values() for item in one.get("properties", {}).items()
    ]
    for name, field in parameters + fields:
        if field.get("type") == {int: "integer", str: "string"}.get(type(EXAMPLES.get(name)), ""):
            field["example"] = EXAMPLES[name]
    return schema


def fuzz(api, folder, *options, writes=HARMLESS_WRITES):
    """It fails on any server error."""
    (folder / "schema.json").write_text(json.dumps(harmless_schema(api, writes)))
    (folder / "schemathesis.toml").write_text(CONFIG)
    command = [Path(sys.executable).with_name("schemathesis"), "run", "schema.json", "--url", api.url]
    command += ["--header", f"Authorization: Bearer {api.token}", "--checks", "not_a_server_error"]
    command += ["--suppress-health-check", "all", "--warnings", "off", "--no-color", *options]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)
