from django.urls import path

from webapp.satellite import views

urlpatterns = [
    path("satellite/", views.overview, name="satellite"),
    path("satellite/add/", views.upload, name="add-scenes"),
    path("satellite/sites/<int:pk>/", views.site_detail, name="site"),
    path("satellite/sites/<int:pk>/remove-clouds/", views.launch, name="remove-clouds"),
    path("satellite/results/<int:pk>/", views.reconstruction_detail, name="reconstruction"),
]
