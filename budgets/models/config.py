"""What owners set. A process caches keys one by one, and the rest as a `CachedConfig`."""

import hashlib
from collections.abc import Collection
from datetime import datetime
from functools import cached_property

from django.db import models

from budgets.rules.labels import PER_TURN, TEAM, Labels
from budgets.rules.names import new_id


class Brain(models.Model):
    """The one row that stands for the installation. On PostgreSQL it is also the lock."""

    id = models.SmallIntegerField(primary_key=True, default=1)
    timezone = models.TextField(default="UTC")
    retention_days = models.IntegerField(default=365)
    # A fresh id, not a counter: a number could be cached from a transaction that rolled back.
    revision = models.TextField(default=new_id)
    # Likewise fresh whenever a key that may be cached is changed or revoked.
    keys_revision = models.TextField(default=new_id, db_default="")
    # Likewise fresh whenever one of the `HotRows` changes.
    stamp = models.TextField(default=new_id)
    # Goes up with every decision that could let a waiting caller go on, or end its wait.
    decisions = models.BigIntegerField(default=0)
    # A window has turned, and paused runs have not been checked again yet.
    review_due = models.BooleanField(default=False)
    event_counts = models.JSONField(default=dict)
    # The labels that have any `LabelValue`. Work with other labels looks for none.
    labels_with_values = models.JSONField(default=list, db_default=[])

    class Meta:
        constraints = [models.CheckConstraint(name="one_brain", condition=models.Q(id=1))]


class StoredLimit(models.Model):
    scope = models.TextField()
    name = models.TextField()
    window = models.TextField()
    unit = models.TextField()
    amount = models.BigIntegerField(null=True)
    warn_at = models.TextField()
    ceiling = models.TextField()
    resume = models.TextField()
    counts = models.TextField()
    since = models.TextField()
    since_row = models.BigIntegerField(default=0)
    ask = models.BooleanField(default=True, db_default=True)
    cheaper_at = models.TextField(default="", db_default="")

    class Meta:
        constraints = [
            models.UniqueConstraint(name="one_limit", fields=["scope", "name", "window", "unit"])
        ]


class StoredRate(models.Model):
    model = models.TextField(primary_key=True)
    prices = models.JSONField()


class StoredCheaper(models.Model):
    """The cheaper model for a model, or for a family."""

    model = models.TextField(primary_key=True)
    cheaper = models.TextField()


class Unit(models.Model):
    """A unit that callers have made up, such as builds."""

    name = models.TextField(primary_key=True)
    # The key that first used it, whose share of new units it counts against.
    key = models.ForeignKey("budgets.Key", models.SET_NULL, null=True)


class Freeze(models.Model):
    scope = models.TextField()
    name = models.TextField()
    at = models.DateTimeField()
    actor = models.TextField()
    # A lead made it, and may lift it.
    is_leads = models.BooleanField(default=False, db_default=False)

    class Meta:
        constraints = [models.UniqueConstraint(name="one_freeze", fields=["scope", "name"])]


class KeyRows(models.QuerySet["Key"]):
    def live(self) -> "KeyRows":
        """Those that are not revoked. An expired key keeps its name, and can be renewed."""
        return self.filter(revoked_at=None)

    def held_by(self, people: Collection[str]) -> "KeyRows":
        """With the revoked ones, unless a later key has taken the name."""
        later = Key.objects.filter(name=models.OuterRef("name"), id__gt=models.OuterRef("id"))
        return self.filter(~models.Exists(later), holder__in=people)


class Key(models.Model):
    """An agent's key. Only its digest is kept."""

    name = models.TextField()
    digest = models.TextField(unique=True)
    hint = models.TextField()
    roles = models.JSONField(default=list)
    scenario = models.TextField(default="")
    may_tighten = models.BooleanField(default=False)
    # How long its gateway calls wait for a refused budget, unless a header says otherwise.
    wait_seconds = models.IntegerField(default=0)
    created_at = models.DateTimeField()
    revoked_at = models.DateTimeField(null=True)
    # Although it is bound, it reads everything.
    sees_all = models.BooleanField(default=False, db_default=False)
    # What it may call through the gateway. An empty list allows any. A model may hold a *.
    allowed_providers = models.JSONField(default=list)
    allowed_models = models.JSONField(default=list)
    # Pinned: all its work gets these, and cannot name other values.
    labels = models.JSONField(default=dict)
    # Why a call did not start while the key was new. A cached key does not have it.
    refusal = models.TextField(default="", db_default="")
    # The name of the person who holds it, if it is personal.
    holder = models.TextField(default="", db_default="")
    # What was asked for a personal key itself, apart from what it takes from its holder.
    asked = models.JSONField(default=dict, db_default={})
    expires_at = models.DateTimeField(null=True)
    # When the sweep next has to tell of its expiry.
    due_at = models.DateTimeField(null=True)
    # The secret from before the latest rotation, and when that stops working.
    old_digest = models.TextField(default="", db_default="")
    old_expires_at = models.DateTimeField(null=True)

    objects = KeyRows.as_manager()

    class Meta:
        indexes = [
            models.Index(name="key_by_name", fields=["name"]),
            models.Index(name="key_by_holder", fields=["holder"]),
            models.Index(name="key_by_old_digest", fields=["old_digest"]),
            models.Index(name="key_by_due", fields=["due_at"]),
        ]
        constraints = [
            models.UniqueConstraint(
                name="one_live_key_per_name", fields=["name"], condition=models.Q(revoked_at=None)
            )
        ]

    def has_expired(self, now: datetime) -> bool:
        return self.expires_at is not None and self.expires_at <= now

    @property
    def is_bound(self) -> bool:
        return bool(self.roles or self.scenario or self.own_labels)

    @property
    def sees_own(self) -> bool:
        return self.is_bound and not self.sees_all

    @cached_property
    def binding_id(self) -> str:
        """The same for all keys with these roles, this scenario and these pins. It is stored."""
        text = repr([sorted(self.roles), self.scenario, sorted(self.own_labels.items())])
        return hashlib.blake2b(text.encode(), digest_size=12).hexdigest()

    @property
    def own_labels(self) -> Labels:
        """The pinned labels that say whose its work is.

        A provider or a model is everyone's, and a person's work stays theirs when they change team.
        """
        shared = (*PER_TURN, TEAM) if self.holder else PER_TURN
        return {name: value for name, value in self.labels.items() if name not in shared}
