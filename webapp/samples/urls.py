from django.urls import path

from webapp.samples import views

urlpatterns = [
    path("data/", views.overview, name="data"),
    path("data/stations/<int:pk>/", views.station_detail, name="station"),
    path("data/delete/<int:pk>/", views.delete_dataset, name="delete-dataset"),
    path("data/restore/<int:pk>/", views.restore_dataset, name="restore-dataset"),
]
