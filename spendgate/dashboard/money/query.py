"""Reads what an address says. A wrong value gets a page that names it."""

from collections.abc import Sequence

from django.http import HttpRequest

from budgets.rules.errors import Invalid, suggestion


def choice(request: HttpRequest, field: str, choices: Sequence[str], default: str = "") -> str:
    value = request.GET.get(field, "")[:60]
    if value and value not in choices:
        raise Invalid(f'"{value}" is unknown. {suggestion(value, choices)}', field=field)
    return value or default
