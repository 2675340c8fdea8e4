from django.urls import path

from webapp.satellite.views import results, scenes, sites

urlpatterns = [
    path("satellite/", sites.overview, name="satellite"),
    path("satellite/add/", scenes.add, name="add-scenes"),
    path("satellite/imports/<int:pk>/", scenes.import_report, name="scene-import"),
    path("satellite/scenes/<int:pk>/", scenes.edit, name="edit-scene"),
    path("satellite/scenes/<int:pk>/delete/", scenes.delete, name="delete-scene"),
    path("satellite/sites/<int:pk>/", sites.site_detail, name="site"),
    path("satellite/sites/<int:pk>/remove-clouds/", sites.launch, name="remove-clouds"),
    path("satellite/sites/<int:pk>/fill/", sites.fill_site, name="fill-site"),
    path("satellite/results/<int:pk>/", results.reconstruction_detail, name="reconstruction"),
    path("satellite/results/<int:pk>/ndvi/", results.pixel_series, name="reconstruction-series"),
    path("satellite/experiments/<int:pk>/", results.experiment_detail, name="experiment"),
]
