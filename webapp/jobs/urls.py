from django.urls import path

from webapp.jobs import views

urlpatterns = [
    path("admin/jobs/", views.job_list, name="jobs"),
    path("admin/jobs/<int:pk>/", views.job_detail, name="job"),
    path("admin/jobs/<int:pk>/cancel/", views.cancel_job, name="cancel-job"),
]
