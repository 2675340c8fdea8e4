from django.urls import path

from webapp.importing import views

urlpatterns = [
    path("data/import/images/", views.images, name="import-images"),
    path("data/import/weather/", views.weather, name="import-weather"),
    path("data/import/labels/", views.labels, name="import-labels"),
    path("data/import/labels/<uuid:uuid>/undo/", views.undo_labels, name="undo-labels"),
]
