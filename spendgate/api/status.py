import time
from datetime import datetime
from typing import Annotated, Any, Literal

from django.db.models import Max
from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from budgets.accounting import events
from budgets.models import Event
from budgets.reports import own_view, status
from budgets.store.transaction import Transaction
from budgets.turns.waiting import watch
from spendgate.api.fields import Body, Cursor, Id, ScopeId, Wait
from spendgate.api.routing import Agent, Route
from spendgate.api.shapes import ERRORS, BudgetEntry
from spendgate.http import auth

EVENTS_PAGE = 200

router = APIRouter(tags=["status"], route_class=Route, responses=ERRORS)


class StatusQuery(Body):
    scope: Literal["brain", "scenario", "role", "label"] | None = None
    id: ScopeId | None = None
    run: Id | None = None
    after: str = Field("", max_length=2000, description='The "next" of the page before.')


class EventsQuery(Body):
    after: Cursor | Literal["now"] = Field(0, description='An earlier "next", or "now".')
    type: Event.Type | None = None
    run: Id | None = None
    wait: Wait = 0


class StatusOut(BaseModel):
    budgets: list[BudgetEntry]
    next: str | None


class EventOut(BaseModel):
    id: str
    type: str
    timestamp: datetime
    summary: str
    actor: str | None
    channel: str | None
    data: dict[str, Any]


class EventsOut(BaseModel):
    events: list[EventOut]
    next: str


@router.get("/api/v1/status", response_model=StatusOut)
async def get_status(key: Agent, query: Annotated[StatusQuery, Query()]) -> dict[str, Any]:
    """Every budget that has a limit, or for a key that sees only its own, those."""
    own = key if key.sees_own else None
    filters = query.scope or "", query.id or "", query.run or ""
    budgets, following = await auth.read_as_key(
        key, lambda tx: status.page(tx, *filters, query.after, own)
    )
    return {"budgets": budgets, "next": following}


@router.get("/api/v1/events", response_model=EventsOut)
async def list_events(key: Agent, query: Annotated[EventsQuery, Query()]) -> dict[str, Any]:
    """The events after a cursor, oldest first. With `wait`, it answers when there is one."""
    cursor, deadline = None if query.after == "now" else query.after, time.monotonic() + query.wait
    filters = query.model_dump(include={"type", "run"}, exclude_none=True)

    def page(tx: Transaction) -> tuple[list[Event], int, bool]:
        """The events, the next cursor, and whether there are more beyond it."""
        newest = Event.objects.aggregate(id=Max("id"))["id"] or 0
        after = newest if cursor is None else cursor
        matching = Event.objects.filter(id__gt=after, id__lte=newest, **filters)
        found = list(matching.order_by("id")[:EVENTS_PAGE])
        has_more = len(found) == EVENTS_PAGE
        following = found[-1].id if has_more else max(after, newest)
        return own_view.own_events(tx, key, found) if key.sees_own else found, following, has_more

    while True:
        found, cursor, has_more = await auth.read_as_key(key, page)
        if has_more and not found:
            # A whole page was other keys' events, and an empty answer would look like the end.
            continue
        if found or watch.is_closed or time.monotonic() >= deadline:
            return {"events": [events.as_data(event) for event in found], "next": str(cursor)}
        await watch.until_event_after(cursor, deadline - time.monotonic())
