from django.db import models


class SentForm(models.Model):
    """A dashboard form that has been sent, so that sending it again changes nothing more."""

    digest = models.TextField(primary_key=True)
    at = models.DateTimeField(db_index=True)
    # The first response, under a key that only the form itself gives. Empty until there is one.
    encrypted_response = models.TextField(default="")
