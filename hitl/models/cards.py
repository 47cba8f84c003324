from django.db import models

from budgets.models import Request, Stop


class Card(models.Model):
    """A question that has been put to people: an incident (a stop) or an agent's request."""

    id = models.TextField(primary_key=True)
    stop = models.OneToOneField(Stop, models.CASCADE, null=True)
    request = models.OneToOneField(Request, models.CASCADE, null=True)
    raised_at = models.DateTimeField()

    @property
    def question(self) -> Stop | Request:
        question = self.stop or self.request
        assert question is not None
        return question


class Cursor(models.Model):
    """How far the workers have read the events, and when one last swept. There is one row."""

    id = models.SmallIntegerField(primary_key=True, default=1)
    event = models.BigIntegerField(default=0)
    swept_at = models.DateTimeField(null=True)
