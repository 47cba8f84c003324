"""After a raise, a changed limit, an unfreeze or a new window: what can go on now?"""

from django.db.models import Q

from budgets.accounting.balances import Need, frozen_subjects, refusing
from budgets.approvals import agent_requests, incidents, lifecycle
from budgets.models import Request, Run, Stop
from budgets.rules.actors import NOBODY, Actor
from budgets.rules.limits import Budget
from budgets.rules.verdict import Verdict
from budgets.runs import states
from budgets.store.transaction import Book


def review(book: Book, why: str, *, raised_from_card: Budget | None = None) -> None:
    """`why` ends a sentence in the history, such as "a limit was raised"."""
    book.wake_waiters()
    book.brain.review_due = False
    _review_stops(book, why)
    for request in Request.objects.filter(status=Request.Status.PENDING):
        agent_requests.expire_if_outdated(book, request)
    paused = Run.objects.filter(state=Run.State.PAUSED).exclude(pause_reason="credit")
    prompt = list(raised_from_card or ())
    runs = book.runs.select(paused.order_by("created_at", "id"))
    runs = [run for run in runs if not run.manual or prompt in run.blocked_by]
    for run in runs:
        book.totals.want(*book.total_keys(Need(**run.need), book.now))
    for run in runs:
        recheck(book, run, why)


def recheck(book: Book, run: Run, why: str, actor: Actor = NOBODY) -> None:
    """Make a paused run ready if its refused turn would fit. If not, what blocks it gets a card."""
    need = Need(**run.need) if run.need else None
    if need and (frozen := frozen_subjects(book, need)):
        states.pause_for_freeze(book, run, need, frozen)
    elif need and not run.released and (blocking := refusing(book, need)):
        for standing in blocking:
            incidents.record(book, standing, need)
        states.pause_for_budget(book, run, need, blocking)
    else:
        states.make_ready(book, run, why, actor)


def _review_stops(book: Book, why: str) -> None:
    in_force = Stop.objects.filter(
        Q(status=Stop.Status.PENDING) | Q(status=Stop.Status.CANCELLED, muted_up_to__isnull=False),
        Q(period_end=None) | Q(period_end__gt=book.now),
    )
    found = book.stops.select(in_force)
    for stop in found:
        book.runs.want(stop.need["run"])
        book.totals.want(*book.total_keys(Need(**stop.need), book.now))
    for stop in found:
        standing = incidents.standing_behind(book, stop)
        if stop.muted_up_to is not None:
            limit = standing.effective if standing else None
            if limit != stop.muted_up_to:
                stop.muted_up_to = limit if limit is not None and limit < stop.muted_up_to else None
                book.stops.save(stop)
        elif standing is None or standing.verdict is not Verdict.REFUSED:
            lifecycle.close(book, stop, Stop.Status.CLOSED, f"The work fits now: {why}.")
