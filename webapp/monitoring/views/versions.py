from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from webapp.accounts.access import requires
from webapp.accounts.models import Role
from webapp.core.pages import errors_as_messages
from webapp.monitoring import model_deletion
from webapp.monitoring.models import Deployment
from webapp.training.models import ModelVersion


@requires(Role.ADMIN)
def delete(request: HttpRequest, pk: int) -> HttpResponse:
    version = get_object_or_404(ModelVersion, pk=pk)
    obstacles = list(model_deletion.obstacles(version))
    if request.method == "POST" and not obstacles:
        with errors_as_messages(request):
            model_deletion.delete(version)
            messages.success(request, f"{version} is deleted.")
            return redirect("models")
    context = {
        "version": version,
        "obstacles": obstacles,
        "size": sum(file.stat().st_size for file in version.path.glob("*")),
        "successor": Deployment.objects.filter(previous=version).first(),
    }
    return render(request, "monitoring/delete_model.html", context)
