"""Sends what waits in an outbox, at least once. Channels and routes both go through here."""

import logging
import time
from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Any

from django.db import connection, transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from budgets.models import Card
from budgets.store.connections import DATABASE_AWAY, pause_between_batches
from hitl.models import Delivery, Outbox, Route
from hitl.outbox import leases

State = Delivery.State
# Sends a delivery or raises a Failure. It returns WAITING if it has put the delivery off.
Sender = Callable[[Delivery], State]

SEND_SECONDS = 15
# A task ends after this long, so that one long line does not keep a worker's thread.
TASK_SECONDS = 3
RECONNECT_SECONDS = 0.25
GIVE_UP_AFTER = timedelta(hours=24)
LONGEST_HOLD_SECONDS = 60
LONGEST_RETRY_SECONDS = 3600
MAX_ERROR = 300
PRUNE_BATCH = 1000

log = logging.getLogger(__name__)


class Failure(Exception):
    """The other side refuses this message. Those behind it go on. The text holds no secret."""


class Unreachable(Failure):
    """The other side takes no message now, so the whole outbox waits: `seconds`, if it says."""

    def __init__(self, message: str, seconds: float = 0) -> None:
        super().__init__(message)
        self.seconds = seconds


class Gone(Failure):
    """The other side will never take a message again."""


class Moved(Exception):
    """The address has changed, and the channel has put the delivery in the new one's outbox."""


def due() -> list[int]:
    """The outboxes that have something to send now, and no worker."""
    now = timezone.now()
    ready = Delivery.objects.filter(state=State.WAITING, due_at__lte=now)
    # Nearly always there is none, and the query below takes far longer to build. Naming the
    # outboxes lets the database use its index.
    if not ready.filter(outbox__in=Outbox.objects.all()).exists():
        return []
    with_work = leases.free(_sendable(now)).filter(Exists(ready.filter(outbox=OuterRef("pk"))))
    return list(with_work.values_list("id", flat=True))


def work_off(outbox_id: int, send: Sender) -> None:
    """Take the outbox's lease, if it is free, and send what is due for a few seconds."""
    with leases.taken(_sendable(timezone.now()).filter(id=outbox_id)) as holder:
        deadline = time.monotonic() + TASK_SECONDS
        while holder and time.monotonic() < deadline and (delivery := _next(outbox_id, holder)):
            _attempt(delivery, send)


def waiting(outbox: Outbox) -> QuerySet[Delivery]:
    return outbox.delivery_set.filter(state=State.WAITING)


def change(delivery: Delivery, **columns: Any) -> None:
    """Unlike `save`, this neither fails nor brings it back if the row has been removed."""
    Delivery.objects.filter(id=delivery.id).update(**columns)


def queue_test(outbox: Outbox) -> Delivery:
    """A test is tried once, ahead of the rest."""
    hurry(outbox)
    return outbox.delivery_set.create(kind=Delivery.Kind.TEST, priority=Delivery.Priority.FIRST)


def hurry(outbox: Outbox) -> None:
    """End the outbox's wait, unless a chat service asked for it: those punish early tries."""
    may_end = Q(failures__gt=0) | Q(route__isnull=False)
    Outbox.objects.filter(may_end, id=outbox.id).update(held_until=None)


def retry(outbox: Outbox) -> int:
    """Try all that waits or has failed again now, and for as long again."""
    now = timezone.now()
    hurry(outbox)
    return _unsent(outbox).update(state=State.WAITING, queued_at=now, due_at=now, attempts=0)


def discard(outbox: Outbox) -> int:
    return _unsent(outbox).update(state=State.DROPPED)


def prune(cutoff: datetime) -> int:
    """The messages of a card that still waits are kept, for their buttons."""
    old = Delivery.objects.filter(queued_at__lt=cutoff)
    old = old.exclude(card__in=Card.objects.pending().values("id"))
    total = 0
    while count := Delivery.objects.filter(id__in=old.values("id")[:PRUNE_BATCH]).delete()[0]:
        total += count
        pause_between_batches()
    return total


def _unsent(outbox: Outbox) -> QuerySet[Delivery]:
    return outbox.delivery_set.filter(state__in=[State.WAITING, State.FAILED])


def _sendable(now: datetime) -> QuerySet[Outbox]:
    """It joins no table, which `leases.taken` needs."""
    is_off = Exists(Route.objects.filter(id=OuterRef("route"), enabled=False))
    return Outbox.objects.filter(Q(held_until=None) | Q(held_until__lte=now), ~is_off)


def _next(outbox_id: int, holder: str) -> Delivery | None:
    now = timezone.now()
    outbox = _sendable(now).filter(id=outbox_id, holder=holder).select_related("route").first()
    if outbox is None or leases.stopping.is_set():
        return None
    return waiting(outbox).filter(due_at__lte=now).order_by("priority", "id").first()


def _attempt(delivery: Delivery, send: Sender) -> None:
    try:
        state = send(delivery)
    except Failure as failure:
        _note_failure(delivery, failure)
    except DATABASE_AWAY:
        raise
    except Exception:
        log.exception("Cannot send delivery %s", delivery.id)
        _note_failure(delivery, Failure("Spendgate could not send it. Its log says why."))
    else:
        if state == State.SENT:
            _note_sent(delivery)
        # One that waits may be in another outbox by now, whose worker has sent it.
        elif state != State.WAITING:
            change(delivery, state=state)


def _note_sent(delivery: Delivery) -> None:
    """Or it would be sent again, so this waits for a database that has just gone away."""
    now, deadline = timezone.now(), time.monotonic() + leases.LEASE.total_seconds()
    while True:
        try:
            with transaction.atomic():
                _note_on_outbox(delivery.outbox, delivered_at=now, failures=0)
                change(delivery, state=State.SENT, sent_at=now, message_id=delivery.message_id)
            return
        except DATABASE_AWAY:
            if time.monotonic() > deadline:
                raise
            connection.close()
            time.sleep(RECONNECT_SECONDS)


@transaction.atomic
def _note_failure(delivery: Delivery, failure: Failure) -> None:
    now, outbox, error = timezone.now(), delivery.outbox, str(failure)[:MAX_ERROR]
    noted: dict[str, Any] = {"failures": outbox.failures + 1, "failed_at": now, "last_error": error}
    due_at = now
    if not isinstance(failure, Unreachable):
        due_at += _backoff(delivery.attempts, LONGEST_RETRY_SECONDS)
    elif failure.seconds:
        asked = timedelta(seconds=min(failure.seconds, GIVE_UP_AFTER.total_seconds()))
        noted |= {"held_until": now + asked, "failures": 0}
    else:
        noted["held_until"] = now + _backoff(outbox.failures, LONGEST_HOLD_SECONDS)
    _note_on_outbox(outbox, **noted)
    change(delivery, attempts=delivery.attempts + 1, due_at=due_at, error=error)
    if delivery.kind == Delivery.Kind.TEST:
        change(delivery, state=State.DROPPED)
    _to_give_up(delivery, failure, now).update(state=State.FAILED, error=error)


def _to_give_up(delivery: Delivery, failure: Failure, now: datetime) -> QuerySet[Delivery]:
    unsent = waiting(delivery.outbox)
    if isinstance(failure, Gone):
        return unsent
    too_old = unsent.filter(queued_at__lte=now - GIVE_UP_AFTER)
    return too_old if isinstance(failure, Unreachable) else too_old.filter(id=delivery.id)


def _note_on_outbox(outbox: Outbox, **columns: Any) -> None:
    Outbox.objects.filter(id=outbox.id, holder=outbox.holder).update(**columns)


def _backoff(failures: int, most_seconds: int) -> timedelta:
    return timedelta(seconds=min(1 << min(failures, 20), most_seconds))
