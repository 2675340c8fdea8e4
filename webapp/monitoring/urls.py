from django.urls import path

from webapp.monitoring import views

urlpatterns = [
    path("monitor/", views.overview, name="monitor"),
    path("monitor/<str:name>/", views.board_detail, name="board"),
    path("models/<int:pk>/deploy/", views.deploy, name="deploy"),
]
