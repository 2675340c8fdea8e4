from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render

from webapp.accounts.access import public, requires
from webapp.accounts.models import Role


@public
def healthz(request: HttpRequest) -> HttpResponse:
    return JsonResponse({"status": "ok"})


@requires(Role.VIEWER)
def home(request: HttpRequest) -> HttpResponse:
    return redirect("monitor")


@requires(Role.VIEWER)
def api_docs(request: HttpRequest) -> HttpResponse:
    return render(request, "api_docs.html")
