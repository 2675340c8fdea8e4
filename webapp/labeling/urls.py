from django.urls import path

from webapp.labeling import insight_views, views

urlpatterns = [
    path("label/", views.choose_dataset, name="label-datasets"),
    path("label/<str:name>/", views.label, name="label"),
    path("label/<str:name>/grid/", views.grid, name="label-grid"),
    path("label/<str:name>/timeline/", views.timeline, name="label-timeline"),
    path("label/<str:name>/review/", views.review, name="label-review"),
    path("label/<str:name>/similar/<int:pk>/", views.similar, name="similar-samples"),
    path("label/<str:name>/images/<int:pk>/", insight_views.history, name="sample-history"),
    path("label/<str:name>/progress/", insight_views.progress, name="label-progress"),
    path("label/<str:name>/guide/", insight_views.guide, name="label-guide"),
]
