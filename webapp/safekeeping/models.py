from django.db import models


class Checksum(models.Model):
    """What a file whose name says nothing of its content held when it was first seen."""

    name = models.CharField(max_length=500, primary_key=True)
    sha256 = models.CharField(max_length=64)
    edition = models.CharField(max_length=64, blank=True, help_text="Changes when skysift rewrites the file.")

    def __str__(self) -> str:
        return self.name
