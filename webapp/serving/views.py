from typing import Any

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from drf_spectacular.utils import extend_schema
from rest_framework.negotiation import BaseContentNegotiation
from rest_framework.permissions import AllowAny
from rest_framework.request import Request
from rest_framework.views import APIView

from webapp.accounts.access import requires
from webapp.accounts.models import Role
from webapp.serving import status


class Unnegotiated(BaseContentNegotiation):
    """Probes and scrapers ask for all sorts of types."""

    def select_renderer(self, request: Request, renderers: Any, format_suffix: Any = None) -> tuple[Any, str]:
        return renderers[0], renderers[0].media_type


@extend_schema(exclude=True)
class Health(APIView):
    """Anyone learns that the server is up. An admin learns the rest, with a 503 if something is wrong."""

    permission_classes = [AllowAny]
    content_negotiation_class = Unnegotiated

    def get(self, request: Request) -> HttpResponse:
        if not getattr(request.user, "is_admin", False):
            return JsonResponse({"status": "ok"})
        report = status.report()
        return JsonResponse(report, status=503 if report["problems"] else 200)


@extend_schema(exclude=True)
class Metrics(APIView):
    read_role = Role.VIEWER
    content_negotiation_class = Unnegotiated

    def get(self, request: Request) -> HttpResponse:
        from webapp.serving import metrics  # Only now, so that the web process stays small.

        return HttpResponse(metrics.as_text(), content_type="text/plain; version=0.0.4; charset=utf-8")


healthz = Health.as_view()


@requires(Role.ADMIN)
def status_page(request: HttpRequest) -> HttpResponse:
    return render(request, "serving/status.html", status.report())


@requires(Role.VIEWER)
def home(request: HttpRequest) -> HttpResponse:
    return redirect("monitor")


@requires(Role.VIEWER)
def api_docs(request: HttpRequest) -> HttpResponse:
    return render(request, "api_docs.html")
