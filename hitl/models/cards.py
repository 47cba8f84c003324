from django.db import models

from budgets.models import Incident, Request, Trip


class Card(models.Model):
    """An incident, an agent's request or a trip that a worker has put in front of the owners."""

    id = models.TextField(primary_key=True)
    # Queries name the incident by this released field name. Other code reads `incident`.
    stop = models.OneToOneField(Incident, models.CASCADE, null=True)
    request = models.OneToOneField(Request, models.CASCADE, null=True)
    raised_at = models.DateTimeField()
    # When it was passed on to the owners who had not had it.
    escalated_at = models.DateTimeField(null=True)
    trip = models.OneToOneField(Trip, models.CASCADE, null=True)

    @property
    def incident(self) -> Incident | None:
        return self.stop

    @property
    def state(self) -> Incident | Request | Trip:
        state = self.incident or self.request or self.trip
        assert state is not None
        return state


class Cursor(models.Model):
    """How far the workers have read the events, and when one last swept. There is one row."""

    id = models.SmallIntegerField(primary_key=True, default=1)
    event = models.BigIntegerField(default=0)
    swept_at = models.DateTimeField(null=True)


class Escalation(models.Model):
    """How long a card may go unanswered before other owners get it. There is one row at most."""

    id = models.SmallIntegerField(primary_key=True, default=1)
    # With none, no card is passed on.
    minutes = models.IntegerField(null=True, default=30)
