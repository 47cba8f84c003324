"""Reads what an address says. A wrong value gets a page that names it."""

from collections.abc import Sequence

from django.http import HttpRequest

from budgets.errors import Invalid, at_field, suggestion
from budgets.names import MAX_ID, clean_name


def name(request: HttpRequest, field: str) -> str:
    text = request.GET.get(field, "").strip()
    with at_field(field):
        return text and clean_name(text, MAX_ID)


def choice(request: HttpRequest, field: str, choices: Sequence[str], default: str = "") -> str:
    value = request.GET.get(field, "")[:60]
    if value and value not in choices:
        raise Invalid(f'"{value}" is unknown. {suggestion(value, choices)}', field=field)
    return value or default


def rows_of_page(request: HttpRequest, size: int) -> tuple[int, int, int]:
    """The page's number, and where its rows start and stop."""
    text = request.GET.get("page") or "1"
    if not (text.isdecimal() and len(text) <= 6 and int(text)):
        raise Invalid("must be a number from 1 to 999999", field="page")
    return int(text), (int(text) - 1) * size, int(text) * size
