import pytest

from webapp.satellite import reconstructions
from webapp.satellite.models import Reconstruction, Scene, Site
from webapp.satellite.scenes import add_scenes


@pytest.fixture
def committed(django_capture_on_commit_callbacks):
    return lambda: django_capture_on_commit_callbacks(execute=True)


def stored_files(settings):
    return {path for path in settings.MEDIA_ROOT.rglob("*") if path.is_file()}


def test_a_scene_goes_with_its_files_and_a_site_with_its_last(meteorologist, scenes, committed, settings):
    first, *others = scenes
    before = stored_files(settings)
    with committed():
        page = meteorologist.post(f"/satellite/scenes/{first.pk}/delete/", follow=True)
    assert "Deleted 2024-05-21" in page.text and list(Site.objects.get().scenes.all()) == others
    assert before - stored_files(settings) == {
        first.path,
        first.mask_path,
        first.path.with_suffix(".tif.png"),
    }
    with committed():
        assert [meteorologist.delete(f"/api/v1/scenes/{one.pk}/").status_code for one in others] == [204] * 4
    assert not Site.objects.exists() and not stored_files(settings)


@pytest.mark.parametrize("used", [0, 2], ids=["reference", "target"])
def test_results_go_only_when_an_admin_says_so(meteorologist, admin, scenes, reconstruction, committed, used):
    address = f"/api/v1/scenes/{scenes[used].pk}/"
    assert "only an admin" in meteorologist.delete(f"{address}?with_results=true").json()["detail"]
    assert "Confirm" in admin.delete(address).json()["detail"]
    assert "the scene and 1 result" in admin.get(f"/satellite/scenes/{scenes[used].pk}/delete/").text
    assert Scene.objects.count() == 5 and reconstruction.path("filled.tif").exists()
    with committed():
        assert admin.delete(f"{address}?with_results=true").status_code == 204
    assert not Reconstruction.objects.exists() and not reconstruction.path("filled.tif").exists()


def test_a_site_that_a_job_works_on_keeps_its_scenes(admin, scenes, tmp_path):
    [elsewhere] = add_scenes("Elsewhere", tmp_path / "series/2024-06-10.tif").added
    reconstructions.launch(scenes[2], None, user=None)
    assert "A job is working on Fields" in admin.post(f"/satellite/scenes/{scenes[0].pk}/delete/").text
    assert admin.post(f"/satellite/scenes/{elsewhere.pk}/delete/").url == "/satellite/"
    assert list(Scene.objects.all()) == scenes


def test_files_that_another_scene_shares_stay(admin, scenes, committed):
    Scene.objects.filter(pk=scenes[1].pk).update(file=scenes[0].file)
    with committed():
        assert admin.delete(f"/api/v1/scenes/{scenes[0].pk}/").status_code == 204
    assert scenes[0].path.exists()
