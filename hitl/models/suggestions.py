from django.db import models


class DismissedSuggestion(models.Model):
    """A suggested limit or breaker that an owner does not want to see again."""

    # As `Suggestion.key` gives it.
    key = models.TextField(primary_key=True)
