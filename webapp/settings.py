"""Every SKYSIFT_ variable read here is described in docs/settings.md."""

import os
import re
import socket
from datetime import timedelta
from importlib.resources import files
from pathlib import Path
from urllib.parse import urlsplit

from django.utils.csp import CSP
from environ import Env
from platformdirs import user_cache_path

from webapp.core import connections, data_folder

env = Env()
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
# Threads that spin while they wait make training and scoring crawl when both run at once.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")

PACKAGE_DIR = Path(__file__).resolve().parent
# A wheel carries templates and static files inside the package; a checkout has them beside it.
ASSETS_DIR = PACKAGE_DIR if (PACKAGE_DIR / "templates").is_dir() else PACKAGE_DIR.parent
DEMO = data_folder.is_demo()
DATA_DIR = data_folder.create()
WEIGHTS_DIR = Path(folder).expanduser().resolve() if (folder := env.str("SKYSIFT_WEIGHTS_DIR", "")) else None
BROKER_URL = "" if DEMO else env.str("SKYSIFT_BROKER_URL", "")
PROBE = env.bool("SKYSIFT_PROBE", default=True)
# Unless it is set, `serve` fills in the address that it listens on.
PUBLIC_URL = "" if DEMO else env.str("SKYSIFT_PUBLIC_URL", "").rstrip("/")
CAP_SENDER = re.sub(r"[\s,<&]", "-", env.str("SKYSIFT_CAP_SENDER", "") or f"skysift@{socket.gethostname()}")
MAP_TILES = env.str("SKYSIFT_MAP_TILES", "")
MAP_CREDIT = env.str("SKYSIFT_MAP_CREDIT", "")

SECRET_KEY = data_folder.secret_key()
DEBUG = env.bool("SKYSIFT_DEBUG", default=False)
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]"]
if (_public := urlsplit(PUBLIC_URL)).hostname:
    ALLOWED_HOSTS.append(f"[{_public.hostname}]" if ":" in _public.hostname else _public.hostname)
    CSRF_TRUSTED_ORIGINS = [f"{_public.scheme}://{_public.netloc.lower()}"]
# A proxy in front ends HTTPS, and tells waitress the scheme and the browser's address.
IS_BEHIND_PROXY = _public.scheme == "https"
SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = IS_BEHIND_PROXY
SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = IS_BEHIND_PROXY
SECURE_HSTS_SECONDS = 180 * 24 * 3600 * IS_BEHIND_PROXY
SECURE_SSL_HOST = _public.netloc
SECURE_REDIRECT_EXEMPT = ["^healthz$"]
_tile_hosts = re.findall(r"^https?://[\w.:-]+", MAP_TILES)
SECURE_CSP = {
    **{name: [CSP.NONE] for name in ("default-src", "base-uri", "frame-ancestors")},
    **{name: [CSP.SELF] for name in ("script-src", "connect-src", "form-action")},
    # Plotly writes its own style sheets into the page.
    "style-src": [CSP.SELF, CSP.UNSAFE_INLINE],
    "img-src": [CSP.SELF, "data:", "blob:", *_tile_hosts],
}

INSTALLED_APPS = [
    # First, because it replaces commands of Django and axes.
    "webapp.audit",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "axes",
    "django_filters",
    "django_htmx",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "rest_framework",
    "webapp.core",
    "webapp.accounts",
    "webapp.jobs",
    "webapp.weather",
    "webapp.samples",
    "webapp.probe",
    "webapp.labeling",
    "webapp.importing",
    "webapp.training",
    "webapp.gallery",
    "webapp.monitoring",
    "webapp.satellite",
    "webapp.safekeeping",
    "webapp.serving",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "django.middleware.csp.ContentSecurityPolicyMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "webapp.core.outages.OutageMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "webapp.accounts.access.RoleMiddleware",
    "webapp.core.refusals.RefusalMiddleware",
    "webapp.audit.middleware.AuditMiddleware",
    "axes.middleware.AxesMiddleware",
]
ROOT_URLCONF = "webapp.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS_DIR / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
            "builtins": [
                "django.contrib.humanize.templatetags.humanize",
                "django.templatetags.static",
                "webapp.core.templatetags.skysift",
            ],
        },
    }
]

DATABASES = {"default": connections.database(data_folder.database_url(), DATA_DIR)}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
TIME_ZONE = "UTC"
USE_I18N = False

AUTH_USER_MODEL = "accounts.User"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "django.contrib.auth.backends.ModelBackend"]
# Colleagues may share an address, and someone elsewhere must not be able to lock a forecaster out.
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=10)
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_RESET_ON_SUCCESS = AXES_DISABLE_ACCESS_LOG = True
AXES_USERNAME_CALLABLE = "webapp.accounts.lockouts.counted_as"
AXES_CLIENT_IP_CALLABLE = "webapp.accounts.lockouts.counted_at"
AXES_HANDLER = "webapp.accounts.lockouts.Handler"
AXES_LOCKOUT_CALLABLE = "webapp.accounts.lockouts.locked_page"
AXES_SENSITIVE_PARAMETERS = ["username", "old_password", "new_password1", "new_password2"]
LOGIN_URL = LOGOUT_REDIRECT_URL = "login"
LOGIN_REDIRECT_URL = "home"
# Browsers share cookies between ports, and the demo may run beside the real thing.
SESSION_COOKIE_NAME = "skysift_demo_session" if DEMO else "skysift_session"

MEDIA_ROOT = DATA_DIR / "files"
# It is an SQLite file, which machines that share a data folder must not share.
CACHE_DIR = user_cache_path("skysift") if BROKER_URL else MEDIA_ROOT / "cache"
ENCODING_CACHE = CACHE_DIR / "encodings.sqlite3"
STORAGES = {
    "default": {"BACKEND": "webapp.core.storage.AtomicStorage"},
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
STATIC_URL = "static/"
STATICFILES_DIRS = [ASSETS_DIR / "static", ("plotly", str(files("plotly") / "package_data"))]
WHITENOISE_USE_FINDERS = True
WHITENOISE_AUTOREFRESH = DEBUG

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "webapp.accounts.authentication.TokenAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["webapp.accounts.permissions.HasRole"],
    "DEFAULT_PARSER_CLASSES": [
        "webapp.core.refusals.JSONParser",
        "rest_framework.parsers.FormParser",
        "rest_framework.parsers.MultiPartParser",
    ],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_FILTER_BACKENDS": ["django_filters.rest_framework.DjangoFilterBackend"],
    "DEFAULT_PAGINATION_CLASS": "rest_framework.pagination.PageNumberPagination",
    "PAGE_SIZE": 100,
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "webapp.core.api.exception_handler",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "skysift API",
    "VERSION": "1",
    "DESCRIPTION": "Make a token on your account page, and send it as `Authorization: Bearer TOKEN`.",
    "COMPONENT_SPLIT_REQUEST": True,
    "ENUM_NAME_OVERRIDES": {
        "SplitByEnum": ["groups", "time"],
        "CameraSourceEnum": "webapp.monitoring.models.Source",
    },
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "SERVE_INCLUDE_SCHEMA": False,
    "SERVE_PERMISSIONS": ["rest_framework.permissions.IsAuthenticated"],
}

LOCAL_BROKER_FILE = DATA_DIR / "broker.sqlite3"
CELERY_BROKER_URL = connections.verified(BROKER_URL) or f"sqla+sqlite:///{LOCAL_BROKER_FILE}"
CELERY_BROKER_TRANSPORT_OPTIONS = connections.broker_options(CELERY_BROKER_URL)
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
# Or a busy worker would take the next message away from an idle one.
CELERY_TASK_ACKS_LATE = True
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
CELERY_WORKER_REDIRECT_STDOUTS = False

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        **{name: {"level": "ERROR"} for name in ("axes", "django", "waitress.queue")},
        # These would write addresses, and the credentials in them.
        **{name: {"level": "CRITICAL"} for name in ("apprise", "httpcore", "httpx", "libav", "urllib3")},
    },
}
