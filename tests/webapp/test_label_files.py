"""Importing and exporting labels."""

import csv
import io
import json
import zipfile

import pytest
from django.core.files.base import ContentFile

from ml.errors import InputError
from tests.pictures import write_pictures
from tests.webapp.helpers import give
from webapp.importing.images import Destination, import_folder
from webapp.importing.labels import import_labels
from webapp.samples.models import Dataset, Sample

PATHS = ["a.jpg", "east/b c.jpg", "east/same.jpg", "west/Same.jpg", "=1+1, 云.jpg", "f.jpg", "g.jpg", "h.jpg"]


@pytest.fixture
def skies(tmp_path):
    for name in ("skies", "copy"):
        import_folder(write_pictures(tmp_path / "in", *PATHS), Destination(name, "sky", "@Roof"))
    return Dataset.objects.get(name="skies")


@pytest.fixture
def labelled(skies, meteorologist, admin):
    labels = ["cumulus", "clear_sky", "cirrus", "cirrus", "mixed", "glare", "later"]
    for path, label in zip(PATHS, labels, strict=False):
        give(meteorologist, skies.samples.get(path=path), label, is_blind=True)
    give(admin, skies.samples.get(path="a.jpg"), "night", is_blind=True)
    return skies


def load(dataset, text, **options):
    return import_labels(io.BytesIO(text.encode()), "labels.csv", dataset, **options)


def states(name):
    samples = Sample.objects.filter(dataset__name=name).exclude(status="open")
    return {one.path: one.status if one.status == "disputed" else one.verdict for one in samples}


def export(client, kind):
    return client.get(f"/api/v1/exports/?dataset=skies&kind={kind}").getvalue()


@pytest.mark.parametrize("kind", ["csv", "label-studio"])
def test_an_export_imports_as_the_same_labels_and_changes_nothing_at_home(labelled, meteorologist, kind):
    def send(name):
        upload = {"dataset": name, "file": ContentFile(export(meteorologist, kind), "labels")}
        return meteorologist.post("/api/v1/imports/labels/", upload).json()

    report = send("copy")
    assert [report[name] for name in ("labelled", "set_aside", "disputed", "rejected")] == [4, 2, 1, []]
    assert states("copy") == states("skies") and len(states("copy")) == 7
    assert [(again["unchanged"], again["batch"]) for again in (send("copy"), send("skies"))] == [
        (7, None)
    ] * 2
    meteorologist.post(f"/data/import/labels/{report['batch']}/undo/")
    assert states("copy") == {}


def test_the_zip_holds_the_originals_in_class_folders_that_import_again(labelled, meteorologist, tmp_path):
    labelled.samples.filter(path="east/b c.jpg").update(split="test")
    zipfile.ZipFile(io.BytesIO(export(meteorologist, "zip"))).extractall(tmp_path / "out")
    assert len({path.name.lower() for path in (tmp_path / "out/cirrus").iterdir()}) == 2
    import_folder(tmp_path / "out", Destination("back", "sky"))
    back, original = (
        set(
            Sample.objects.filter(dataset__name=name, status="labelled").values_list(
                "sha256", "label", "split"
            )
        )
        for name in ("back", "skies")
    )
    assert back == original and len(back) == 4
    listing = csv.DictReader((tmp_path / "out/labels.csv").read_text(encoding="utf-8-sig").splitlines())
    assert ("test/clear_sky/b c.jpg", "east/b c.jpg") in [(row["file"], row["path"]) for row in listing]


def test_no_cell_of_an_export_is_a_formula(labelled, meteorologist):
    rows = list(csv.DictReader(export(meteorologist, "csv").decode("utf-8-sig").splitlines()))
    assert ("'=1+1, 云.jpg", "'@Roof") in [(row["path"], row["station"]) for row in rows]


@pytest.mark.parametrize(
    "text",
    [
        "path,label\na.jpg,cumulus\neast/b c.jpg,clear_sky",
        "\ufeffSky labels;;\r\n;;\r\nFile name;Remark;Type\r\n"
        "A.JPG;1,5;1_Cumulus\r\n;;\r\nb c.jpg;;Clear sky\r\n",
        "Class\tImage\nCu\tC:\\photos\\a.jpg\nclear\t./east/b c\n",
        "image,prediction,label\nhttps://host/a.jpg?x=1,mixed,cumulus\n"
        '/data/upload/3/0a1b2c3d-b_c.jpg,"a\nb",clear_sky',
        '[{"img": "/data/local-files/?d=east/b%20c.jpg", "sky": "clear_sky"},'
        ' {"img": "a.jpg", "sky": "cumulus"}]',
    ],
)
def test_files_as_people_save_them_give_the_same_labels(skies, text):
    assert load(skies, text).rejected == []
    assert states("skies") == {"a.jpg": "cumulus", "east/b c.jpg": "clear_sky"}


@pytest.mark.parametrize(
    ("rows", "reason"),
    [
        ("same.jpg,cirrus", "It could be east/same.jpg or west/Same.jpg"),
        ("north/b c.jpg,cirrus", "It has east/b c.jpg, in another folder"),
        ("x/a.jpg,cirrus\ny/a.jpg,mixed", "fit the same picture"),
        ("(a).jpg,cirrus", "no such picture"),
        ("z.jpg,cirrus", "no such picture"),
        ("a.jpg,3", "'3' is not one class"),
        ("a.jpg,sandstorm", "not one class"),
    ],
)
def test_a_doubtful_row_is_reported_and_the_rest_go_in(skies, rows, reason):
    report = load(skies, f"file,label\nf.jpg,mixed\n{rows}")
    assert report.rejected[0]["place"] == "Line 3" and reason in report.rejected[0]["reason"]
    assert states("skies") == {"f.jpg": "mixed"}


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("", "empty"),
        ("a.jpg,cirrus", "No heading row"),
        ("file,label", "lists no pictures"),
        ("file,anna,ben\na.jpg,cirrus,mixed", "both hold classes"),
        ("file,label,Label\na.jpg,cirrus,mixed", "Two columns"),
        ("file,id,prediction\na.jpg,3,cirrus", "No column holds"),
        ('file,label,note\na.jpg,cirrus,"thin\nf.jpg,mixed,5"', "stray quote"),
        ("file,size\na.jpg,3", "No column holds"),
        ("file,label\na,b.jpg,cirrus", "needs quotes"),
        ('file,label\n"a.jpg,cirrus\nf.jpg,mixed', "not a CSV"),
        ("PK\x03\x04\x00", "workbook"),
        ('[{"data": ', "not valid JSON"),
        ('[{"data": 1}]', "not laid out"),
    ],
)
def test_an_unusable_file_is_refused_with_its_cause(skies, text, reason):
    with pytest.raises(InputError, match=reason):
        load(skies, text)


def test_a_differing_label_goes_to_review_once_unless_it_is_meant_to_replace(skies, admin):
    sample, text = skies.samples.get(path="a.jpg"), "file,label\na.jpg,mixed"
    give(admin, sample, "cirrus")
    assert (load(skies, text).disputed, states("skies")) == (1, {"a.jpg": "disputed"})
    give(admin, sample, "cirrus")
    assert (load(skies, text).unchanged, states("skies")) == (1, {"a.jpg": "cirrus"})
    assert (load(skies, text, replace=True).labelled, states("skies")) == (1, {"a.jpg": "mixed"})
    assert load(skies, f"{text}\na.jpg,cumulus", replace=True).disputed == 1


def test_label_studios_other_questions_are_passed_over_and_two_classes_are_refused(skies):
    def task(name, **answers):
        result = [{"from_name": key, "value": {"choices": one}} for key, one in answers.items()]
        return {"data": {"image": name, "label": "mixed"}, "annotations": [{"result": result}]}

    tasks = [task("a.jpg", lens=["clear"], sky=["Cirrus"]), task("f.jpg", sky=["cirrus", "mixed"])]
    report = load(skies, json.dumps([*tasks, task("g.jpg", lens=["clear"])]))
    assert states("skies") == {"a.jpg": "cirrus"} and "'cirrus and mixed'" in report.rejected[0]["reason"]


def test_unusable_has_a_column_of_its_own_in_label_studios_csv(skies):
    load(skies, "image,sky,unusable\na.jpg,cirrus,\nf.jpg,,night\na.jpg,,glare")
    assert states("skies") == {"a.jpg": "disputed", "f.jpg": "night"}


def test_an_old_export_replaces_only_what_nobody_has_changed_since(labelled, meteorologist, admin):
    edited = export(meteorologist, "csv").decode().replace("clear_sky", "mixed").replace("glare", "night")
    give(admin, labelled.samples.get(path="east/same.jpg"), "cumulus")
    load(labelled, edited, replace=True)
    assert [states("skies")[path] for path in ("east/b c.jpg", "f.jpg", "east/same.jpg")] == [
        "mixed",
        "night",
        "cumulus",
    ]


def test_each_real_export_of_label_studio_gives_its_labels(sample_data, tmp_path):
    names = [f"site{number % 3}_20260601_06{number:02}00.jpg" for number in range(10)]
    names[4] = "敦煌 station, 06h04 (east).jpg"
    settled = [
        "cumulus",
        "altocumulus",
        "cirrus",
        "clear_sky",
        "stratocumulus",
        None,
        "disputed",
        "altocumulus",
    ]
    exports = [path for path in (sample_data / "label-studio").iterdir() if path.suffix != ".xml"]
    assert len(exports) == 7
    for path in exports:
        import_folder(write_pictures(tmp_path, *names), Destination(path.name, "sky"))
        with path.open("rb") as file:
            assert import_labels(file, path.name, Dataset.objects.get(name=path.name)).rejected == []
        found = states(path.name)
        # Only the full JSON tells of the task that was skipped.
        assert found.pop(names[5], None) == ("later" if b"was_cancelled" in path.read_bytes() else None)
        assert found == {name: label for name, label in zip(names, settled, strict=False) if label}
