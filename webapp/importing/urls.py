from django.urls import path

from webapp.importing import views

urlpatterns = [
    path("data/import/images/", views.images, name="import-images"),
    path("data/import/weather/", views.weather, name="import-weather"),
]
