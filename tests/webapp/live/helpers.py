from webapp.monitoring import cameras, days
from webapp.monitoring.models import Camera, Frame


def add_camera(name="Gate", **settings):
    usual = {"name": name, "station": "Kashgar", "timezone": "Asia/Shanghai", "source": "push"}
    return cameras.save(Camera(), usual | settings)


def add_history(camera, rows):
    """Each row is a time, an outcome and its confidence. There are no pictures."""
    frames = [
        Frame(
            camera=camera,
            time=time,
            arrived_at=time,
            keep="removed",
            outcome=outcome,
            confidence=share,
            storm={"sandstorm": share, "other": 1 - (share or 0)}.get(outcome),
            model_id=share and 0,
        )
        for time, outcome, share in rows
    ]
    days.add(Frame.objects.bulk_create(frames))
    return frames
