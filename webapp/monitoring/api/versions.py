from rest_framework import status
from rest_framework.request import Request
from rest_framework.response import Response

from webapp.monitoring import model_deletion
from webapp.training.api.versions import ModelVersionViewSet


class DeletableVersionViewSet(ModelVersionViewSet):
    __doc__ = ModelVersionViewSet.__doc__

    def destroy(self, request: Request, pk: str) -> Response:
        """Delete it for good, with its files and predictions.

        One that is deployed, or that frames, events, video scans or a job rest on, is refused.
        """
        model_deletion.delete(self.get_object())
        return Response(status=status.HTTP_204_NO_CONTENT)
