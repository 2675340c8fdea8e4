from django.urls import path

from webapp.training import views

urlpatterns = [
    path("models/", views.model_list, name="models"),
    path("models/train/", views.launch, name="train"),
    path("models/<int:pk>/", views.model_detail, name="model"),
    path("models/<int:pk>/images/", views.test_images, name="test-images"),
    path("models/predictions/<int:pk>/", views.prediction_detail, name="prediction"),
]
