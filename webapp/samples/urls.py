from django.urls import path

from webapp.samples import views

urlpatterns = [
    path("data/", views.overview, name="data"),
    path("data/stations/<int:pk>/", views.station_detail, name="station"),
]
