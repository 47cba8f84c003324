"""Keeps a flood of cards or warnings down to a few messages a minute."""

from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from hitl.channels.telegram import chats
from hitl.models import Card, Delivery, Outbox
from hitl.outbox import deliveries
from hitl.outbox.deliveries import State

Kind, Priority = Delivery.Kind, Delivery.Priority

MINUTE = timedelta(minutes=1)
CARDS_A_MINUTE = 5
WARNINGS_A_MINUTE = 2
SUMMARY_EDIT_DELAY = timedelta(seconds=3)


def fold_card(delivery: Delivery) -> bool:
    """Past the minute's cards, this one and those behind it are told by one summary."""
    outbox, ordinary = delivery.outbox, {"kind": Kind.CARD, "priority": Priority.NORMAL}
    if delivery.priority == Priority.FIRST:
        return False
    if _sent_lately(outbox).filter(**ordinary).count() < CARDS_A_MINUTE:
        return False
    with transaction.atomic():
        deliveries.waiting(outbox).filter(**ordinary).update(state=State.FOLDED)
        if _sent_lately(outbox).filter(kind=Kind.SUMMARY).exists():
            refresh_summary(outbox)
        elif not deliveries.waiting(outbox).filter(kind=Kind.SUMMARY).exists():
            outbox.delivery_set.create(kind=Kind.SUMMARY)
    return True


def unsent_cards(outbox: Outbox) -> list[Card]:
    unsent = chats.cards_without(outbox, State.WAITING, State.SENT)
    return sorted(unsent, key=lambda card: card.state.scope != "brain")


def refresh_summary(outbox: Outbox) -> None:
    """Bring the latest summary up to date. Changes that come close together share one edit."""
    summary = outbox.delivery_set.filter(kind=Kind.SUMMARY).order_by("id").last()
    now = timezone.now()
    edits = deliveries.waiting(outbox).filter(kind=Kind.EDIT, due_at__gt=now)
    if summary and not edits.filter(body__of=summary.id).exists():
        edit = chats.edit_of(summary)
        edit.due_at = now + SUMMARY_EDIT_DELAY
        edit.save()


@transaction.atomic
def gather_warnings(delivery: Delivery) -> bool:
    """Fold every waiting warning into this one. Returns False if it must wait for the minute."""
    others = deliveries.waiting(delivery.outbox).filter(kind=Kind.WARNING).exclude(id=delivery.id)
    found = list(others.order_by("id"))
    delivery.body["all"] += [warning for other in found for warning in other.body["all"]]
    others.filter(id__in=[other.id for other in found]).update(state=State.FOLDED, body={})
    deliveries.change(delivery, body=delivery.body)
    sent = _sent_lately(delivery.outbox).filter(kind=Kind.WARNING).order_by("-sent_at")
    for earliest in sent[WARNINGS_A_MINUTE - 1 : WARNINGS_A_MINUTE]:
        deliveries.change(delivery, due_at=(earliest.sent_at or timezone.now()) + MINUTE)
        return False
    return True


def _sent_lately(outbox: Outbox) -> QuerySet[Delivery]:
    return outbox.delivery_set.filter(sent_at__gt=timezone.now() - MINUTE)
