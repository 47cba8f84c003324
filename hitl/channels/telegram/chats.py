"""The chats that the bot writes to, and who may read them."""

from dataclasses import asdict
from typing import Any

from django.conf import settings
from django.db.models import QuerySet

from budgets.store.transaction import locked
from hitl.approvals import card_view
from hitl.channels.telegram.messages import Message
from hitl.models import Card, Delivery, Outbox, Person
from hitl.outbox import deliveries


def for_cards() -> int | None:
    primary = Person.objects.filter(is_primary=True).values_list("telegram_id", flat=True)
    return settings.TELEGRAM_HITL_CHAT_ID or primary.first()


def owner_behind(telegram_id: int) -> Person | None:
    return Person.objects.filter(telegram_id=telegram_id, is_owner=True).first()


def may_read(chat: int) -> bool:
    """A group is written to only when an owner has chosen it. Groups' ids are negative."""
    return chat < 0 or chat == for_cards() or owner_behind(chat) is not None


def outbox_of(chat: int) -> Outbox:
    outbox, _ = Outbox.objects.get_or_create(chat=chat)
    return Outbox.objects.get_or_create(chat=outbox.moved_to)[0] if outbox.moved_to else outbox


def follow_upgrade(outbox: Outbox, chat: int) -> None:
    """A group has become a supergroup, with a new id. Its old messages stay behind."""
    with locked():
        Outbox.objects.filter(id=outbox.id).update(moved_to=chat)
        unsent = deliveries.waiting(outbox).exclude(kind=Delivery.Kind.EDIT)
        unsent.update(outbox=outbox_of(chat))


def say(outbox: Outbox, message: Message, **columns: Any) -> None:
    outbox.delivery_set.create(kind=Delivery.Kind.MESSAGE, body=asdict(message), **columns)


def edit_of(original: Delivery, **body: Any) -> Delivery:
    """Shows a card or a summary as it stands by then, unless the body has a `message`."""
    body = {"of": original.id, **body}
    return Delivery(outbox_id=original.outbox_id, kind=Delivery.Kind.EDIT, body=body)


def card_for(outbox: Outbox, card_id: str, *, is_urgent: bool) -> Delivery:
    """An urgent card goes first, and is sent even in a flood."""
    priority = Delivery.Priority.FIRST if is_urgent else Delivery.Priority.NORMAL
    return Delivery(outbox=outbox, kind=Delivery.Kind.CARD, card_id=card_id, priority=priority)


def cards_without(outbox: Outbox, *states: str) -> QuerySet[Card]:
    """The pending cards that have no copy in these states in a chat."""
    copies = Delivery.objects.filter(card__in=card_view.pending().values("id"))
    copies = copies.filter(outbox=outbox, kind=Delivery.Kind.CARD, state__in=states)
    return card_view.pending().exclude(id__in=copies.values("card"))
