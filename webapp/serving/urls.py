from django.urls import path

from webapp.serving import views

urlpatterns = [
    path("admin/status/", views.status_page, name="status"),
    path("metrics", views.Metrics.as_view(), name="metrics"),
]
