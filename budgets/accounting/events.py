"""The history of events, as callers and routes read it."""

from typing import Any

from budgets.models import Event


def as_data(event: Event) -> dict[str, Any]:
    return {
        "id": str(event.id),
        "type": event.type,
        "timestamp": event.at,
        "summary": event.summary,
        "actor": event.actor or None,
        "channel": event.channel or None,
        "data": event.data,
    }
