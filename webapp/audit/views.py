from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from webapp.accounts.access import requires
from webapp.accounts.models import Role
from webapp.audit.filters import EntryFilter
from webapp.core.pages import page_of


@requires(Role.ADMIN)
def trail(request: HttpRequest) -> HttpResponse:
    chosen = EntryFilter(request.GET)
    return render(request, "audit/trail.html", {"form": chosen.form, "page": page_of(request, chosen.qs)})
