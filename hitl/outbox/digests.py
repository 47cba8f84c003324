"""Sends each owner the digest that they asked for, once, on the morning after its period."""

from datetime import timedelta

from django.db import transaction

from budgets.store.transaction import Transaction
from hitl.channels.registry import CHANNELS
from hitl.messages.digest import digest, period_before
from hitl.models import Delivery, Person
from hitl.outbox import queueing

HOUR = 8


def send_due(tx: Transaction) -> None:
    """After downtime, only the latest period is told."""
    for owner in Person.objects.filter(is_owner=True).exclude(digest=""):
        current = tx.periods.of(owner.digest)
        assert current is not None
        # Adding hours to a local time goes by the clock, also on the day when it is changed.
        due_at = current.start.astimezone(tx.calendar.zone) + timedelta(hours=HOUR)
        is_told = owner.digested_until and owner.digested_until >= current.start
        channel = CHANNELS[owner.digest_channel]
        if tx.now < due_at or is_told or not (address := channel.address_of(owner)):
            continue
        message = digest(tx, period_before(tx, current))
        with transaction.atomic():
            # Of two workers that get here together, one changes the row.
            unchanged = Person.objects.filter(id=owner.id, digested_until=owner.digested_until)
            if unchanged.update(digested_until=current.start):
                queueing.say(channel.outbox(address), message, priority=Delivery.Priority.LAST)
