"""A budget's refusals in one period, gathered into one question for a person."""

from datetime import timedelta

from budgets.accounting import warnings
from budgets.accounting.balances import Need, standings_for
from budgets.approvals import lifecycle
from budgets.models import Stop
from budgets.rules.names import new_id
from budgets.rules.verdict import Standing
from budgets.store.transaction import Book

ATTENDED_GAP = timedelta(minutes=10)


def record(
    book: Book, standing: Standing, need: Need, *, attended: bool = False, counts: bool = True
) -> Stop:
    """Join the refusal to the budget's stop, or open one. A cancelled stop takes it quietly."""
    warnings.ran_out(book, standing, need)
    stop = current(book, standing)
    if stop is None:
        stop = _open(book, standing)
    elif not stop.is_pending:
        if attended and (not stop.attended_at or book.now - stop.attended_at >= ATTENDED_GAP):
            stop = _open(book, standing, after=stop)
            stop.attended_at = book.now
        elif stop.muted_early and standing.spent >= standing.effective:
            stop = _open(book, standing, after=stop)
    if counts or not stop.refusals:
        stop.refusals += 1
        stop.refused_at, stop.need = book.now, need.as_json()
        book.stops.save(stop)
    return stop


def current(book: Book, standing: Standing) -> Stop | None:
    """The budget's stop that waits for an answer, or that was cancelled and still mutes it."""
    stop = book.stops.get(latest_id(book, standing))
    return stop if stop and (stop.is_pending or stop.muted_up_to is not None) else None


def latest_id(book: Book, standing: Standing) -> str:
    return str(book.total(standing.total_key).marks.get(f"stop:{standing.budget.unit}", ""))


def standing_behind(book: Book, stop: Stop) -> Standing | None:
    """Where the stop's budget stands now, for the latest turn that it refused."""
    standings = standings_for(book, Need(**stop.need))
    return next((standing for standing in standings if standing.budget == stop.budget), None)


def has_turned(book: Book, stop: Stop) -> bool:
    return stop.period != book.periods.key(stop.window)


def _open(book: Book, standing: Standing, after: Stop | None = None) -> Stop:
    stop = Stop(id=new_id(), limit=standing.effective, **lifecycle.on_budget(book, standing.budget))
    if after:
        stop.attended_at, after.muted_up_to = after.attended_at, None
        book.stops.save(after)
    total = book.total(standing.total_key)
    total.marks[f"stop:{standing.budget.unit}"] = stop.id
    book.totals.save(total)
    lifecycle.announce(book, stop, f"Work was stopped by {standing}.")
    return stop
