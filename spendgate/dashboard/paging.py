"""Pages of a large table, newest first. A page costs the same however far back it lies."""

from typing import Any, Generic, NamedTuple, TypeVar

from django.core.exceptions import ValidationError
from django.db.models import Model, Q, QuerySet
from django.http import HttpRequest

from budgets.errors import Invalid

M = TypeVar("M", bound=Model)

PAGE_ROWS = 50


class Page(NamedTuple, Generic[M]):
    rows: list[M]
    # The cursor of the next page, for "parts/pager.html". Empty on the last.
    older: str


def newest_first(request: HttpRequest, rows: QuerySet[M], by: str = "id") -> Page[M]:
    """The rows before the request's `before`, by an indexed column and then by primary key."""
    try:
        if cursor := request.GET.get("before"):
            value, _, key = cursor.partition("~")
            earlier: dict[str, Any] = {f"{by}__lt": value}
            rows = rows.filter(Q(**earlier) | Q(pk__lt=key), **{f"{by}__lte": value})
        found = list(rows.order_by(f"-{by}", "-pk")[: PAGE_ROWS + 1])
    except (ValueError, OverflowError, ValidationError):
        raise Invalid("must come from the link on an earlier page", field="before") from None
    if len(found) <= PAGE_ROWS:
        return Page(found, "")
    last = found[PAGE_ROWS - 1]
    return Page(found[:PAGE_ROWS], f"{getattr(last, by)}~{last.pk}")
