from django.urls import path

from webapp.labeling import views

urlpatterns = [
    path("label/", views.choose_dataset, name="label-datasets"),
    path("label/<str:name>/", views.label, name="label"),
]
