from django.urls import path

from webapp.gallery import views

urlpatterns = [path("data/datasets/<str:name>/", views.gallery, name="dataset")]
