"""What falls due with time: leases, cards, and the paused runs of a window that has turned."""

from datetime import datetime, timedelta

from django.db.models import QuerySet

from budgets.approvals import lifecycle
from budgets.models import Run, Stop
from budgets.runs import states
from budgets.runs.resuming import review
from budgets.store.transaction import Book, locked, read
from budgets.turns import expiry

# A card outlives its window by this much, so that a late answer is told what happened.
CARD_GRACE = timedelta(minutes=10)


def sweep() -> None:
    """Safe to run at any time and any number of times. It takes the lock only if there is work."""
    while _has_work(read()):
        with locked() as book:
            expiry.expire_due(book)
            for stop in book.stops.select(_expired_stops(book.now)):
                outcome = "Nobody answered before the window ended."
                lifecycle.close(book, stop, Stop.Status.EXPIRED, outcome)
            for run in book.runs.select(_abandoned_runs(book.now)):
                states.make_ready(book, run, "its runner has gone silent")
            if book.brain.review_due:
                review(book, "the budget has room again")


def _has_work(book: Book) -> bool:
    due = (find(book.now).exists() for find in (expiry.due, _expired_stops, _abandoned_runs))
    return book.brain.review_due or bool(book.calendar.unstored) or any(due)


def _expired_stops(now: datetime) -> QuerySet[Stop]:
    return Stop.objects.filter(status=Stop.Status.PENDING, period_end__lte=now - CARD_GRACE)


def _abandoned_runs(now: datetime) -> QuerySet[Run]:
    return Run.objects.filter(lease_expires_at__isnull=False, lease_expires_at__lte=now)
