from django.db import models
from django.utils import timezone

from hitl.models.cards import Card


class Route(models.Model):
    """Sends chosen events to a webhook or to Slack."""

    class Kind(models.TextChoices):
        WEBHOOK = "webhook"
        SLACK = "slack"

    name = models.TextField(unique=True)
    kind = models.TextField(choices=Kind)
    url = models.TextField()
    secret = models.TextField()
    events = models.JSONField(default=list)
    # The one scenario that it follows, if any.
    scenario = models.TextField(default="")
    allow_internal = models.BooleanField(default=False)
    enabled = models.BooleanField(default=True)
    # It hears nothing of this event and earlier ones.
    after_event = models.BigIntegerField(default=0)


class Outbox(models.Model):
    """The deliveries to one route or one Telegram chat. One worker at a time sends them."""

    route = models.OneToOneField(Route, models.CASCADE, null=True)
    chat = models.BigIntegerField(null=True, unique=True)
    # The id that Telegram gave the chat when it became a supergroup.
    moved_to = models.BigIntegerField(null=True)

    holder = models.TextField(default="")
    leased_until = models.DateTimeField(null=True)
    # Nothing is sent before then: the other side has asked for quiet, or has failed to answer.
    held_until = models.DateTimeField(null=True)
    # How many attempts in a row have failed.
    failures = models.IntegerField(default=0)

    delivered_at = models.DateTimeField(null=True)
    failed_at = models.DateTimeField(null=True)
    last_error = models.TextField(default="")


class Delivery(models.Model):
    """One message to one place. A Telegram message that has been sent is remembered by this row."""

    class Kind(models.TextChoices):
        EVENT = "event"
        TEST = "test"
        CARD = "card"
        SUMMARY = "summary"
        WARNING = "warning"
        MESSAGE = "message"
        EDIT = "edit"

    class State(models.TextChoices):
        WAITING = "waiting"
        SENT = "sent"
        # Told as part of another message, in a flood.
        FOLDED = "folded"
        # No longer worth sending.
        DROPPED = "dropped"
        FAILED = "failed"

    class Priority(models.IntegerChoices):
        FIRST = 0
        NORMAL = 1
        LAST = 2

    outbox = models.ForeignKey(Outbox, models.CASCADE, db_index=False)
    kind = models.TextField(choices=Kind)
    card = models.ForeignKey(Card, models.CASCADE, null=True)
    body = models.JSONField(default=dict)
    priority = models.SmallIntegerField(choices=Priority, default=Priority.NORMAL)

    state = models.TextField(choices=State, default=State.WAITING)
    queued_at = models.DateTimeField(default=timezone.now)
    due_at = models.DateTimeField(default=timezone.now)
    attempts = models.IntegerField(default=0)
    error = models.TextField(default="")
    sent_at = models.DateTimeField(null=True)

    # On Telegram: the message's id in its chat, and what its buttons and a reply to it do.
    message_id = models.BigIntegerField(null=True)
    actions = models.JSONField(default=dict)

    class Meta:
        indexes = [
            models.Index(name="delivery_in_line", fields=["outbox", "state", "priority", "id"]),
            models.Index(name="delivery_by_sending", fields=["outbox", "kind", "sent_at"]),
            models.Index(name="delivery_by_message", fields=["message_id"]),
            models.Index(name="delivery_by_time", fields=["queued_at"]),
        ]


class Bot(models.Model):
    """The Telegram bot, and the lease of the one process that polls for it. There is one row."""

    id = models.SmallIntegerField(primary_key=True, default=1)
    # As pasted in the dashboard. One in the environment comes first, and is never stored.
    token = models.TextField(default="")
    # What the poller has found: the bot's own id and name, and why it cannot poll.
    account = models.BigIntegerField(null=True)
    username = models.TextField(default="")
    error = models.TextField(default="")

    holder = models.TextField(default="")
    leased_until = models.DateTimeField(null=True)
    # The latest updates. Their ids start afresh after an idle week, so no highest id will do.
    handled = models.JSONField(default=list)

    @property
    def is_polled(self) -> bool:
        return self.leased_until is not None and self.leased_until > timezone.now()
