from django.urls import path

from webapp.training import job_views, study_views, views

urlpatterns = [
    path("models/", views.model_list, name="models"),
    path("models/train/", job_views.launch, name="train"),
    path("models/upload/", job_views.upload, name="upload-model"),
    path("models/<int:pk>/", views.model_detail, name="model"),
    path("models/<int:pk>/images/", views.test_images, name="test-images"),
    path("models/<int:pk>/compare/", views.comparison, name="compare-models"),
    path("models/<int:pk>/try/", views.try_image, name="try-model"),
    path("models/<int:pk>/time/", job_views.speed_up, name="time-model"),
    path("models/predictions/<int:pk>/", views.prediction_detail, name="prediction"),
    path("models/snapshots/<int:pk>/leaks/", views.leaks, name="leaks"),
    path("models/studies/new/", job_views.launch_study, name="new-study"),
    path("models/studies/<int:pk>/", study_views.study_detail, name="study"),
]
