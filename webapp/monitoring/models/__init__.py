from webapp.monitoring.models.cameras import Camera, Service, Source, Watch
from webapp.monitoring.models.deployments import Deployment
from webapp.monitoring.models.events import Entry, Event
from webapp.monitoring.models.frames import STARTER, Day, Frame, Keep, Outcome
from webapp.monitoring.models.notices import Channel, Delivery, Notice, Silence, Trouble
from webapp.monitoring.models.videos import VideoScan

__all__ = [
    "STARTER",
    "Camera",
    "Channel",
    "Day",
    "Delivery",
    "Deployment",
    "Entry",
    "Event",
    "Frame",
    "Keep",
    "Notice",
    "Outcome",
    "Service",
    "Silence",
    "Source",
    "Trouble",
    "VideoScan",
    "Watch",
]
