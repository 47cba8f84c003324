from django.db import models


class Provider(models.Model):
    """A model provider that an owner has added. The gateway serves it under /via/NAME."""

    class Api(models.TextChoices):
        OPENAI = "openai", "OpenAI"
        ANTHROPIC = "anthropic", "Anthropic"
        GEMINI = "gemini", "Gemini"

    name = models.TextField(primary_key=True)
    api = models.TextField()
    # The base address, as that API's official SDK takes it.
    url = models.TextField()
    # The id of the provider in the price list whose prices it charges.
    prices = models.TextField()
    # Empty if it has no key.
    encrypted_key = models.TextField(default="")
    # Whether a caller may send its own credential in place of the stored key.
    pass_through = models.BooleanField(default=False)
    # Its calls cost $0, as those to a local server do. Their tokens still count.
    is_free = models.BooleanField(default=False)
    created_at = models.DateTimeField()
    # These two change with no new Brain.revision, so a cached row does not have them right.
    last_error = models.TextField(default="")
    last_error_at = models.DateTimeField(null=True)
