"""Keeps a flood of cards, warnings or notices down to a few messages."""

from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from hitl.channels.registry import CHANNELS
from hitl.models import Card, Delivery, Outbox
from hitl.outbox import deliveries, queueing
from hitl.outbox.deliveries import State

Kind, Priority = Delivery.Kind, Delivery.Priority

# How many are sent to one outbox within its channel's `flood_span`.
MOST_CARDS = 5
MOST_WARNINGS = 2
SUMMARY_EDIT_DELAY = timedelta(seconds=3)


def fold_card(delivery: Delivery) -> bool:
    """In a flood, leave this card and those behind it to a summary. Returns whether it did."""
    outbox, ordinary = delivery.outbox, {"kind": Kind.CARD, "priority": Priority.NORMAL}
    if delivery.priority == Priority.FIRST:
        return False
    if _sent_lately(outbox).filter(**ordinary).count() < MOST_CARDS:
        return False
    channel = CHANNELS[outbox.channel]
    with transaction.atomic():
        deliveries.waiting(outbox).filter(**ordinary).update(state=State.FOLDED)
        latest = _sent_lately(outbox).filter(kind=Kind.SUMMARY).order_by("sent_at").last()
        if latest and channel.is_chat:
            refresh_summary(outbox)
        elif not deliveries.waiting(outbox).filter(kind=Kind.SUMMARY).exists():
            # Where a summary cannot be edited, the next one waits for the end of the span.
            due = latest.sent_at + channel.flood_span if latest and latest.sent_at else None
            outbox.delivery_set.create(kind=Kind.SUMMARY, due_at=due or timezone.now())
    return True


def unsent_cards(outbox: Outbox) -> list[Card]:
    unsent = queueing.cards_without(outbox, State.WAITING, State.SENT)
    return sorted(unsent, key=lambda card: card.state.scope != "brain")


def refresh_summary(outbox: Outbox) -> None:
    """Bring the latest summary up to date. Changes that come close together share one edit."""
    summary = outbox.delivery_set.filter(kind=Kind.SUMMARY).order_by("id").last()
    now = timezone.now()
    edits = deliveries.waiting(outbox).filter(kind=Kind.EDIT, due_at__gt=now)
    if summary and not edits.filter(body__of=summary.id).exists():
        edit = queueing.edit_of(summary)
        edit.due_at = now + SUMMARY_EDIT_DELAY
        edit.save()


@transaction.atomic
def gather(delivery: Delivery) -> bool:
    """Fold the waiting warnings, or notices, into this one. Returns False if it must wait."""
    outbox, kind = delivery.outbox, delivery.kind
    others = deliveries.waiting(outbox).filter(kind=kind).exclude(id=delivery.id)
    found = list(others.order_by("id"))
    delivery.body["all"] += [each for other in found for each in other.body["all"]]
    others.filter(id__in=[other.id for other in found]).update(state=State.FOLDED, body={})
    deliveries.change(delivery, body=delivery.body)
    sent = _sent_lately(outbox).filter(kind=kind).order_by("-sent_at")
    times = list(sent.values_list("sent_at", flat=True)[:MOST_WARNINGS])
    if len(times) < MOST_WARNINGS:
        return True
    span = CHANNELS[outbox.channel].flood_span
    deliveries.change(delivery, due_at=(times[-1] or timezone.now()) + span)
    return False


def _sent_lately(outbox: Outbox) -> QuerySet[Delivery]:
    span = CHANNELS[outbox.channel].flood_span
    return outbox.delivery_set.filter(sent_at__gt=timezone.now() - span)
