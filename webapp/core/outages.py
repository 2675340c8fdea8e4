from django.utils.deprecation import MiddlewareMixin


class OutageMiddleware(MiddlewareMixin):
    pass
