"""After a raise, a changed limit, an unfreeze or a new window: what can go on now?"""

from django.db.models import Q

from budgets.accounting.balances import Need, blocking_budgets, frozen_subjects, want_counters
from budgets.approvals import agent_requests, incidents, lifecycle
from budgets.breakers import trips
from budgets.models import Incident, Request, Run
from budgets.rules.actors import NOBODY, Actor
from budgets.rules.limits import Budget
from budgets.rules.verdict import Verdict
from budgets.runs import states
from budgets.store.transaction import Transaction

ROOM_AGAIN = "the budget has room again"


def review(tx: Transaction, why: str, *, raised_from_card: Budget | None = None) -> None:
    """`why` ends a sentence in the history, such as "a limit was raised"."""
    tx.wake_waiters()
    tx.brain.review_due = False
    _review_incidents(tx, why)
    for request in Request.objects.filter(status=Request.Status.PENDING):
        agent_requests.expire_if_outdated(tx, request)
    paused = Run.objects.filter(state=Run.State.PAUSED).exclude(pause_reason="credit")
    prompt = list(raised_from_card or ())
    runs = tx.runs.select(paused.order_by("created_at", "id"))
    for run in runs:
        want_counters(tx, Need(**run.need))
    for run in runs:
        if not run.manual or prompt in run.blocked_by:
            recheck(tx, run, why)
        else:
            states.restate_pause(tx, run, blocking_budgets(tx, Need(**run.need)))


def recheck(tx: Transaction, run: Run, why: str, actor: Actor = NOBODY) -> None:
    """Make a paused run ready if its refused turn would fit. If not, what blocks it gets a card."""
    need = Need(**run.need) if run.need else None
    if need and (frozen := frozen_subjects(tx, need)):
        states.pause_for_freeze(tx, run, need, frozen)
    elif need and (stop := trips.stop_on(tx, need)):
        states.pause_for_breaker(tx, run, need, stop)
    elif need and not run.released and (blocking := blocking_budgets(tx, need)):
        for balance in blocking:
            incidents.record(tx, balance, need, counts=False)
        states.pause_for_budget(tx, run, need, blocking)
    else:
        states.make_ready(tx, run, why, actor)


def _review_incidents(tx: Transaction, why: str) -> None:
    in_force = Incident.objects.filter(
        Q(status=Incident.Status.PENDING)
        | Q(status=Incident.Status.CANCELLED, muted_up_to__isnull=False),
        Q(period_end=None) | Q(period_end__gt=tx.now),
    )
    found = tx.incidents.select(in_force)
    tx.runs.want(*(incident.need["run"] for incident in found))
    for incident in found:
        want_counters(tx, Need(**incident.need))
    for incident in found:
        balance = incidents.balance_behind(tx, incident)
        if incident.muted_up_to is not None:
            limit = balance.effective if balance else None
            if limit != incident.muted_up_to:
                incident.muted_up_to = (
                    limit if limit is not None and limit < incident.muted_up_to else None
                )
                tx.incidents.save(incident)
        elif balance is None or balance.verdict is not Verdict.REFUSED:
            lifecycle.close(tx, incident, Incident.Status.CLOSED, f"The work fits now: {why}.")
