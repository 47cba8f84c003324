"""The ledger's sums, for billing customers and for reports of your own."""

import json
from datetime import date, datetime, time, timedelta
from typing import Annotated, Any
from zoneinfo import ZoneInfo

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from budgets.reports import aggregates
from budgets.reports.aggregates import LABEL_PREFIX, Group, Selection
from budgets.rules.amounts import to_texts
from budgets.rules.errors import Invalid, Rejected, at_field
from budgets.rules.labels import MAX_LABEL_VALUE, MAX_LABELS, clean_label_name
from budgets.rules.names import clean_name
from budgets.store.transaction import Transaction, one_moment
from spendgate.api.fields import Body, Name
from spendgate.api.routing import Agent, Route
from spendgate.api.shapes import ERRORS
from spendgate.http import auth

PAGE = 1000
MAX_DIMENSIONS = 4

Day = Annotated[date, Field(ge=date(2000, 1, 1), le=date(2999, 12, 31))]

router = APIRouter(prefix="/api/v1", tags=["status"], route_class=Route, responses=ERRORS)


class SpendQuery(Body):
    first_day: Day | None = Field(None, description="In the brain's time zone.")
    last_day: Day | None = Field(None, description="This day is included.")
    role: Name | None = None
    scenario: Name | None = None
    label: list[str] = Field(
        [],
        max_length=MAX_LABELS,
        description='Such as "customer=acme", or "customer=" for the spend that has no customer.',
    )
    group_by: list[str] = Field(
        [], description='day, role, scenario or a label as in "label:customer".'
    )
    after: str = Field("", max_length=10_000, description='The "next" of the page before.')


class SpendSums(BaseModel):
    spent: dict[str, str]
    calls: int
    input_tokens: int
    cache_read_tokens: int


class SpendGroup(SpendSums):
    group: dict[str, str | None] = Field(description="Its value for each of group_by, or null.")


class SpendOut(BaseModel):
    timezone: str
    total: SpendSums = Field(description="Of the groups on all pages.")
    groups: list[SpendGroup]
    next: str | None


@router.get("/spend", response_model=SpendOut)
async def get_spend(key: Agent, query: Annotated[SpendQuery, Query()]) -> dict[str, Any]:
    """What was spent in a range of days, in all and by group. Pruning does not change it."""
    if key.sees_own:
        message = "This key sees only its own budgets, and these sums cover everyone's spend."
        raise Rejected("forbidden", message)
    if query.first_day and query.last_day and query.last_day < query.first_day:
        raise Invalid("must not be before first_day", field="last_day")
    by, filters = _dimensions(query), _filters(query)
    after = _read_cursor(query.after, by) if query.after else []

    def sums(tx: Transaction) -> dict[str, Any]:
        zone = tx.calendar.zone
        start = _start_of(query.first_day, zone) if query.first_day else None
        end = _start_of(query.last_day + timedelta(days=1), zone) if query.last_day else None
        selection = Selection(start, end, filters)
        with one_moment():
            total = aggregates.total(selection)
            found = aggregates.groups(selection, by, limit=PAGE + 1, after=after) if by else []
        return {
            "timezone": zone.key,
            "total": _sums(total),
            "groups": [{"group": _values(by, g, zone), **_sums(g)} for g in found[:PAGE]],
            "next": _cursor_after(found[PAGE - 1]) if len(found) > PAGE else None,
        }

    return await auth.read_as_key(key, sums)


def _dimensions(query: SpendQuery) -> list[str]:
    named = dict.fromkeys(part.strip() for text in query.group_by for part in text.split(","))
    with at_field("group_by"):
        if len(named) > MAX_DIMENSIONS:
            raise Invalid(f"can be at most {MAX_DIMENSIONS}")
        return [aggregates.clean_dimension(text) for text in named]


def _filters(query: SpendQuery) -> dict[str, str]:
    filters: dict[str, str] = query.model_dump(include={"role", "scenario"}, exclude_none=True)
    with at_field("label"):
        for pair in query.label:
            name, has_value, value = pair.partition("=")
            if not has_value:
                raise Invalid('needs a name and a value, as in "customer=acme"')
            dimension = LABEL_PREFIX + clean_label_name(name)
            if dimension in filters:
                raise Invalid(f'"{name}" is given twice. Group by it to compare its values')
            filters[dimension] = clean_name(value, MAX_LABEL_VALUE) if value else ""
    return filters


def _start_of(day: date, zone: ZoneInfo) -> datetime:
    return datetime.combine(day, time(), zone)


def _values(by: list[str], group: Group, zone: ZoneInfo) -> dict[str, str | None]:
    values = dict(zip(by, group.values, strict=True))
    if "day" in values:
        values["day"] = values["day"].astimezone(zone).date().isoformat()
    return {dimension: value or None for dimension, value in values.items()}


def _sums(group: Group) -> dict[str, Any]:
    return {
        "spent": to_texts({"usd": 0, **group.spent}),
        "calls": group.calls,
        "input_tokens": group.input_tokens,
        "cache_read_tokens": group.cache_read_tokens,
    }


def _cursor_after(group: Group) -> str:
    return json.dumps(group.values, default=datetime.isoformat, ensure_ascii=False).encode().hex()


def _read_cursor(cursor: str, by: list[str]) -> list[Any]:
    try:
        values = json.loads(bytes.fromhex(cursor))
        return [_read_value(*pair) for pair in zip(by, values, strict=True)]
    except (ValueError, TypeError, AttributeError, OverflowError, RecursionError):
        message = 'must be the "next" of an earlier page with the same group_by'
        raise Invalid(message, field="after") from None


def _read_value(dimension: str, text: str) -> datetime | str:
    if dimension == "day":
        return datetime.fromisoformat(text).astimezone(ZoneInfo("UTC"))
    return "" if text == "" else clean_name(text, MAX_LABEL_VALUE)
