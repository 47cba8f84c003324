from django.db import models


class GuessedModel(models.Model):
    """A model whose price had to be guessed, and of which the owners have been told."""

    name = models.TextField(primary_key=True)
    told_at = models.DateTimeField(db_index=True)


class PriceUpdate(models.Model):
    """The latest download of the price list. This one row exists while updates are switched on."""

    id = models.SmallIntegerField(primary_key=True, default=1)
    tried_at = models.DateTimeField(null=True)
    # Why the latest try failed, if it did.
    error = models.TextField(default="")
    # The rest are of the latest try that worked.
    fetched_at = models.DateTimeField(null=True)
    # The version of genai-prices that read the list. Another version may not understand it.
    library = models.TextField(default="")
    digest = models.TextField(default="")
    content = models.TextField(default="")

    class Meta:
        constraints = [models.CheckConstraint(name="one_price_update", condition=models.Q(id=1))]
