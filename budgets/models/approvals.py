"""What is put to a person, and the raises that come of it."""

from django.db import models

from budgets.rules.limits import Budget


class OnBudget(models.Model):
    scope = models.TextField()
    name = models.TextField()
    window = models.TextField()
    unit = models.TextField()
    run = models.TextField()
    period = models.TextField()
    period_end = models.DateTimeField(null=True)
    at = models.DateTimeField()

    class Meta:
        abstract = True

    @property
    def budget(self) -> Budget:
        return Budget(self.scope, self.name, self.window, self.unit, self.run)


class CardState(OnBudget):
    """The state behind a card, which shares its id."""

    class Status(models.TextChoices):
        PENDING = "pending"
        RAISED = "raised"
        CANCELLED = "cancelled"
        APPROVED = "approved"
        REJECTED = "rejected"
        CONTINUED = "continued"
        STOPPED = "stopped"
        CLOSED = "closed"
        EXPIRED = "expired"

    id = models.TextField(primary_key=True)
    status = models.TextField(choices=Status, default=Status.PENDING)
    # What was decided, as a sentence, and by whom. Nobody is named if it closed by itself.
    outcome = models.TextField(default="")
    closed_at = models.DateTimeField(null=True)
    closed_by = models.TextField(default="")
    closed_via = models.TextField(default="")

    class Meta:
        abstract = True

    @property
    def is_pending(self) -> bool:
        return self.status == self.Status.PENDING


_BUDGET = ["scope", "name", "window", "unit", "run"]
_PENDING = models.Q(status="pending")


class Incident(CardState):
    """A budget that has refused in a period."""

    # The effective limit when it first refused, and what the latest refused turn asked for.
    limit = models.BigIntegerField()
    need = models.JSONField(default=dict)
    refusals = models.IntegerField(default=0)
    refused_at = models.DateTimeField()

    # After Cancel: the effective limit up to which it stays quiet, and whether spend was below it.
    muted_up_to = models.BigIntegerField(null=True)
    muted_early = models.BooleanField(default=False)
    # When an attended turn last broke that quiet.
    attended_at = models.DateTimeField(null=True)

    # The refused turn that asked for the most. It is empty in rows from before it was kept.
    largest_need = models.JSONField(default=dict)
    # Whether some of the budget was unspent at the latest refusal.
    had_some_left = models.BooleanField(default=False)
    # When a refused caller last began to wait for the answer. It is cleared when one gives up.
    awaited_at = models.DateTimeField(null=True)

    class Meta:
        db_table = "budgets_stop"
        indexes = [
            models.Index(name="stop_by_status", fields=["status", "period_end"]),
            models.Index(name="stop_by_budget", fields=["scope", "name", "at"]),
            models.Index(name="stop_by_run", fields=["run"]),
        ]
        constraints = [
            models.UniqueConstraint(
                name="one_open_card", fields=[*_BUDGET, "period"], condition=_PENDING
            )
        ]


class Request(CardState):
    """An agent asks for a raise, or for a wider configured limit."""

    class Kind(models.TextChoices):
        RAISE = "raise"
        LIMIT = "limit"

    kind = models.TextField(choices=Kind)
    key = models.ForeignKey("budgets.Key", models.PROTECT)
    reason = models.TextField()
    # The limit asked for. None asks for unlimited, unless `inherit` asks for the default.
    amount = models.BigIntegerField(null=True)
    inherit = models.BooleanField(default=False)
    # The change as the owner is shown it. The request expires once this would read otherwise.
    diff = models.TextField()
    repeats = models.IntegerField(default=0)

    class Meta:
        indexes = [models.Index(name="request_by_status", fields=["status", "period_end"])]
        constraints = [
            models.UniqueConstraint(
                name="one_open_request", fields=[*_BUDGET, "kind"], condition=_PENDING
            )
        ]


class BusyBudget(OnBudget):
    """A budget that had no room for a turn at `at`, because other turns had reserved it."""

    id = models.TextField(primary_key=True)
    need = models.JSONField(default=dict)
    # Owners have been told who holds it.
    is_told = models.BooleanField(default=False)


class WouldRefuse(OnBudget):
    """The turns that a watched limit would have refused in one period, from `at` on."""

    id = models.TextField(primary_key=True)
    turns = models.BigIntegerField(default=0)
    # The latest such turn: when it came, whose it was, and the limit at that time.
    last_at = models.DateTimeField()
    role = models.TextField()
    limit = models.BigIntegerField()

    class Meta:
        indexes = [models.Index(name="would_refuse_by_budget", fields=["scope", "name", "at"])]


class Raise(OnBudget):
    amount = models.BigIntegerField()
    # The effective limit that it led to.
    limit = models.BigIntegerField()
    card = models.TextField(default="")
    actor = models.TextField()
    channel = models.TextField()
    undone_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [models.Index(name="raise_by_budget", fields=["scope", "name", "at"])]
