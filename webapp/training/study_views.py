from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from webapp.accounts.access import requires
from webapp.accounts.models import Role
from webapp.training.models import Study
from webapp.training.study_tables import caveats, text_tables


@requires(Role.VIEWER)
def study_detail(request: HttpRequest, pk: int) -> HttpResponse:
    study = get_object_or_404(Study, pk=pk)
    context = {"study": study, "tables": text_tables(study), "caveats": caveats(study)}
    return render(request, "training/study.html", context)
