"""The breaker for provider errors, and for failed runs, that come in a row."""

from budgets.accounting.balances import Need
from budgets.breakers import trips
from budgets.breakers.culprits import Culprit, save, state_of
from budgets.breakers.trips import Stop
from budgets.models import BreakerState, Run, Turn
from budgets.rules.breakers import FAILURES
from budgets.store.rollups import Place
from budgets.store.transaction import Transaction

# The two are counted apart, because the calls of a run that fails usually succeed.
CALLS, RUNS = "calls", "runs"
_NOUNS = {CALLS: "provider error", RUNS: "failed run"}


def count_call(tx: Transaction, turn: Turn, *, has_failed: bool) -> None:
    _count(tx, turn, turn.at.timestamp(), CALLS, has_failed)


def count_run(tx: Transaction, run: Run) -> None:
    """A run that has ended cannot be stopped, so its session or its role is the culprit."""
    if run.role and run.state in (Run.State.COMPLETED, Run.State.FAILED):
        place = Need(run.role, labels=run.labels)
        _count(tx, place, run.created_at.timestamp(), RUNS, run.state == Run.State.FAILED)


def reset(state: BreakerState) -> None:
    state.failures = {}


def _count(tx: Transaction, place: Place, began: float, kind: str, has_failed: bool) -> None:
    most = tx.config.breakers.for_role(place.role).failures
    if most is None:
        return
    culprit = Culprit.smallest(place)
    state = state_of(tx, culprit)
    if not has_failed:
        if state.failures.pop(kind, None):
            save(tx, state)
        return
    earlier, since = state.failures.get(kind, (0, began))
    times = earlier + 1
    state.failures[kind] = times, since
    save(tx, state)
    if times >= most:
        evidence = f"had {times:,} {_NOUNS[kind]}s in a row" if earlier else f"had a {_NOUNS[kind]}"
        project = place.labels.get("project", "")
        stop = Stop(FAILURES, culprit, evidence, since, tx.now.timestamp(), project)
        trips.trip_breaker(tx, stop, has_just_begun=times == most)
