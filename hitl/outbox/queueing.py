"""Makes the deliveries that go into a channel's outbox."""

from dataclasses import asdict
from typing import Any

from django.db.models import QuerySet

from hitl.approvals import card_view
from hitl.messages.message import Message
from hitl.models import Card, Delivery, Outbox


def say(outbox: Outbox, message: Message, **columns: Any) -> None:
    outbox.delivery_set.create(kind=Delivery.Kind.MESSAGE, body=asdict(message), **columns)


def edit_of(original: Delivery, **body: Any) -> Delivery:
    """An edit shows a card or a summary as it is by then, unless its body has a `message`."""
    body = {"of": original.id, **body}
    return Delivery(outbox_id=original.outbox_id, kind=Delivery.Kind.EDIT, body=body)


def card_for(outbox: Outbox, card_id: str, *, is_urgent: bool) -> Delivery:
    """An urgent card goes first, and is sent even in a flood."""
    priority = Delivery.Priority.FIRST if is_urgent else Delivery.Priority.NORMAL
    return Delivery(outbox=outbox, kind=Delivery.Kind.CARD, card_id=card_id, priority=priority)


def cards_without(outbox: Outbox, *states: str) -> QuerySet[Card]:
    """The pending cards that have no copy in these states in an outbox."""
    copies = Delivery.objects.filter(card__in=card_view.pending().values("id"))
    copies = copies.filter(outbox=outbox, kind=Delivery.Kind.CARD, state__in=states)
    return card_view.pending().exclude(id__in=copies.values("card"))
