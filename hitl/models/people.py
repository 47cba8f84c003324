from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.db import models
from django.utils import timezone


class Person(AbstractBaseUser):
    """An owner, or a viewer who may only look."""

    class Wish(models.TextChoices):
        """Which cards an owner wants on one channel."""

        ALL = "all"
        UNANSWERED = "unanswered"
        NONE = "none"

    class Digest(models.TextChoices):
        DAY = "day"
        WEEK = "week"

    name = models.CharField(max_length=100, unique=True)
    is_owner = models.BooleanField(default=True)
    # The primary owner cannot be removed, and by default gets the cards on Telegram.
    is_primary = models.BooleanField(default=False)
    telegram_id = models.BigIntegerField(null=True, unique=True)
    joined_at = models.DateTimeField(default=timezone.now)

    slack_id = models.TextField(null=True, unique=True)  # noqa: DJ001
    email = models.TextField(default="")
    # A wish for each channel's name. A channel that is left out follows its own default.
    wishes = models.JSONField(default=dict)
    # The window that their digest covers, if they want one, and the channel that brings it.
    digest = models.TextField(choices=Digest, default="", blank=True)
    digest_channel = models.TextField(default="")
    # The end of the latest period that a digest has covered, or when they asked for digests.
    digested_until = models.DateTimeField(null=True)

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
        SLACK = "slack"

    digest = models.TextField(unique=True)
    purpose = models.TextField(choices=Purpose)
    # Whose password it sets or whose account it links, or who invited.
    person = models.ForeignKey(Person, models.CASCADE, null=True)
    expires_at = models.DateTimeField()
