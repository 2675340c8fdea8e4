from django.urls import path

from webapp.importing import views, weather_views

urlpatterns = [
    path("data/import/images/", views.images, name="import-images"),
    path("data/import/weather/", weather_views.upload, name="import-weather"),
    path("data/import/weather/<uuid:uuid>/", weather_views.preview, name="preview-weather"),
    path("data/import/weather/<uuid:uuid>/undo/", weather_views.undo, name="undo-weather"),
    path("data/import/labels/", views.labels, name="import-labels"),
    path("data/import/labels/<uuid:uuid>/undo/", views.undo_labels, name="undo-labels"),
]
