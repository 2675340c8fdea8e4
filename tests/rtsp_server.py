"""GStreamer's RTSP server on loopback, run by the system's Python: FILE USER PASSWORD. It prints its port."""

import sys

import gi

for library in ("Gst", "GstRtsp", "GstRtspServer"):
    gi.require_version(library, "1.0")
from gi.repository import GLib, Gst, GstRtsp, GstRtspServer  # noqa: E402

file, user, password = sys.argv[1:]
Gst.init(None)
role = GstRtspServer.RTSPToken()
role.set_string("media.factory.role", "user")
authority = GstRtspServer.RTSPAuth()
authority.set_supported_methods(GstRtsp.RTSPAuthMethod.DIGEST)
authority.add_digest(user, password, role)
permissions = GstRtspServer.RTSPPermissions()
for right in ("access", "construct"):
    permissions.add_permission_for_role("user", f"media.factory.{right}", True)
stream = GstRtspServer.RTSPMediaFactory()
stream.set_launch(f"( filesrc location={file} ! qtdemux ! rtph264pay name=pay0 pt=96 )")
stream.set_permissions(permissions)
server = GstRtspServer.RTSPServer(address="127.0.0.1", service="0")
server.set_auth(authority)
server.get_mount_points().add_factory("/stream", stream)
server.attach(None)
print(server.get_bound_port(), flush=True)
GLib.MainLoop().run()
