from django.urls import path

from webapp.monitoring.views import boards, cameras, events, health, overview, setup, versions, videos

urlpatterns = [
    path("monitor/", overview.overview, name="monitor"),
    path("monitor/<str:name>/", boards.board_detail, name="board"),
    # Two parts deep, so that no dataset's name can clash with them.
    path("monitor/live/wall/", overview.wall, name="wall"),
    path("monitor/live/alarm/", overview.alarm, name="alarm"),
    path("monitor/live/cameras/<int:pk>/", cameras.camera_detail, name="camera"),
    path("monitor/live/skies/<int:pk>/", cameras.sky_station, name="sky-station"),
    path("monitor/live/frames/", cameras.frame_list, name="frames"),
    path("monitor/live/events/", events.event_list, name="events"),
    path("monitor/live/events/<int:pk>/", events.event_detail, name="event"),
    path("monitor/live/events/<int:pk>/act/", events.act, name="event-act"),
    path("monitor/live/silences/", events.silence_list, name="silences"),
    path("monitor/live/silences/<int:pk>/lift/", events.lift_silence, name="lift-silence"),
    path("monitor/live/health/", health.model_health, name="health"),
    path("monitor/live/videos/", videos.video_list, name="videos"),
    path("monitor/live/videos/<int:pk>/", videos.video_detail, name="video"),
    path("models/starter/", health.starter, name="starter"),
    path("models/<int:pk>/deploy/", boards.deploy, name="deploy"),
    path("models/<int:pk>/delete/", versions.delete, name="delete-model"),
    path("admin/cameras/", setup.camera_list, name="cameras"),
    path("admin/cameras/new/", setup.edit_camera, name="add-camera"),
    path("admin/cameras/<int:pk>/", setup.edit_camera, name="edit-camera"),
    path("admin/cameras/<int:pk>/tune/", setup.tune_camera, name="tune-camera"),
    path("admin/cameras/<int:pk>/token/", setup.camera_token, name="camera-token"),
    path("admin/cameras/<int:pk>/delete/", setup.delete_camera, name="delete-camera"),
    path("admin/channels/", setup.channel_list, name="channels"),
    path("admin/channels/new/", setup.edit_channel, name="add-channel"),
    path("admin/channels/<int:pk>/", setup.edit_channel, name="edit-channel"),
    path("admin/channels/<int:pk>/test/", setup.test_channel, name="test-channel"),
    path("admin/channels/<int:pk>/delete/", setup.delete_channel, name="delete-channel"),
]
