from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.db import models
from django.utils import timezone


class Person(AbstractBaseUser):
    """An owner, or a viewer who may only look."""

    name = models.CharField(max_length=100, unique=True)
    is_owner = models.BooleanField(default=True)
    # Cards go to the primary owner's chat, unless a chat is set for them.
    is_primary = models.BooleanField(default=False)
    telegram_id = models.BigIntegerField(null=True, unique=True)
    joined_at = models.DateTimeField(default=timezone.now)

    objects = BaseUserManager()

    USERNAME_FIELD = "name"

    class Meta:
        constraints = [
            models.UniqueConstraint(
                name="one_primary_owner", fields=["is_primary"], condition=models.Q(is_primary=True)
            )
        ]


class Invite(models.Model):
    """A link that works once. Only the digest of its token is kept."""

    class Purpose(models.TextChoices):
        SETUP = "setup"
        OWNER = "owner"
        VIEWER = "viewer"
        PASSWORD = "password"
        TELEGRAM = "telegram"

    digest = models.TextField(unique=True)
    purpose = models.TextField(choices=Purpose)
    # Whose password or Telegram account it sets, or who invited.
    person = models.ForeignKey(Person, models.CASCADE, null=True)
    expires_at = models.DateTimeField()
