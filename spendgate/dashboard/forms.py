"""What the dashboard's forms share."""

from collections.abc import Iterator
from contextlib import contextmanager

from django import forms

from budgets.errors import Rejected


@contextmanager
def errors_on(form: forms.BaseForm) -> Iterator[None]:
    """Shows a rejection beside the field that it names, so that what was typed is kept."""
    try:
        yield
    except Rejected as error:
        field = error.field if error.field in form.fields else None
        text = error.message.removeprefix(f"{field}: ")
        form.add_error(field, f"{text[0].upper()}{text[1:].removesuffix('.')}.".replace("?.", "?"))
