"""Reads the events in order, and acts on each exactly once."""

from datetime import timedelta

from django.utils import timezone

from budgets.models import Event
from budgets.store.book import Book, locked
from hitl.models import Card, Cursor

BATCH = 200
HEARTBEAT = timedelta(seconds=15)


def dispatch() -> None:
    """What an event leads to is stored in the transaction that moves the cursor past it."""
    while _has_work():
        with locked() as book:
            cursor = Cursor.objects.first() or Cursor()
            events = list(Event.objects.filter(id__gt=cursor.event).order_by("id")[:BATCH])
            _raise_cards(book, events)
            cursor.event, cursor.swept_at = events[-1].id if events else cursor.event, book.now
            cursor.save()


def _has_work() -> bool:
    cursor = Cursor.objects.first()
    if not (cursor and cursor.swept_at) or abs(timezone.now() - cursor.swept_at) > HEARTBEAT:
        return True
    return Event.objects.filter(id__gt=cursor.event).exists()


def _raise_cards(book: Book, events: list[Event]) -> None:
    cards = []
    for event in events:
        if event.type == Event.Type.CARD_OPENED:
            link = "stop_id" if event.data["kind"] == "incident" else "request_id"
            cards.append(Card(id=event.card, raised_at=book.now, **{link: event.card}))
    Card.objects.bulk_create(cards)
