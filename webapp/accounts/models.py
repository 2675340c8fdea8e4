import hashlib
import secrets
from contextlib import suppress
from datetime import UTC, timedelta, tzinfo
from typing import Any, ClassVar

from django.contrib.auth import models as auth
from django.db import OperationalError, models
from django.utils import timezone

USE_NOTED_EVERY = timedelta(hours=1)


class Role(models.TextChoices):
    """Each role may do all that the ones before it may."""

    VIEWER = "viewer"
    METEOROLOGIST = "meteorologist"
    ADMIN = "admin"


class UserManager(auth.UserManager["User"]):
    def create_superuser(
        self, username: str, email: str | None = None, password: str | None = None, **fields: Any
    ) -> User:
        return super().create_superuser(username, email, password, **fields | {"role": Role.ADMIN})


class User(auth.AbstractUser):
    role = models.CharField(max_length=20, choices=Role, default=Role.VIEWER)
    clock = models.CharField(
        "times", max_length=10, choices=[("station", "Station time"), ("utc", "UTC")], default="station"
    )
    wind_unit = models.CharField(
        "wind", max_length=10, choices=[(one, one) for one in ("m/s", "km/h", "kt", "mph")], default="m/s"
    )
    hears_events = models.BooleanField("sound for new events", default=False)

    objects: ClassVar[UserManager] = UserManager()

    class Meta:
        ordering = ["username"]

    def has_role(self, role: Role) -> bool:
        return Role.values.index(self.role) >= Role.values.index(role)

    def zone_at(self, station_zone: tzinfo) -> tzinfo:
        return UTC if self.clock == "utc" else station_zone

    @property
    def account_key(self) -> str:
        """Unlike the id, this differs between data folders that take turns at one address."""
        return f"{self.pk}-{self.date_joined:%Y%m%d%H%M%S%f}"

    @property
    def can_label(self) -> bool:
        return self.has_role(Role.METEOROLOGIST)

    @property
    def is_admin(self) -> bool:
        return self.has_role(Role.ADMIN)


class Token(models.Model):
    """Only a digest is stored, so a copy of the database signs nobody in."""

    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100)
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(auto_now_add=True)
    last_used_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.name

    def note_use(self) -> None:
        """Only now and then, since a write waits for its turn."""
        now = timezone.now()
        if not self.last_used_at or now - self.last_used_at >= USE_NOTED_EVERY:
            # A full disk must not keep a program from reading.
            with suppress(OperationalError):
                Token.objects.filter(pk=self.pk).update(last_used_at=now)

    @staticmethod
    def digest_of(secret: str) -> str:
        return hashlib.sha256(secret.encode()).hexdigest()

    @staticmethod
    def new_secret(prefix: str = "skysift_") -> str:
        return prefix + secrets.token_urlsafe(32)

    @classmethod
    def issue(cls, user: User, name: str) -> str:
        secret = cls.new_secret()
        cls.objects.create(user=user, name=name, digest=cls.digest_of(secret))
        return secret
