from django.urls import path

from webapp.audit import views

urlpatterns = [path("admin/audit/", views.trail, name="audit")]
