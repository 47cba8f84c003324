"""Raises: more room in one budget, until its window ends."""

from budgets.accounting.balances import limited, total_key
from budgets.accounting.warnings import budget_data
from budgets.approvals import lifecycle
from budgets.models import Event, Raise
from budgets.rules.actors import Actor
from budgets.rules.amounts import add_to, show, to_text
from budgets.rules.errors import Rejected
from budgets.rules.limits import Budget
from budgets.rules.verdict import Standing
from budgets.runs.resuming import review
from budgets.store.transaction import Book


def raise_to(book: Book, actor: Actor, budget: Budget, limit: int) -> Raise:
    """Make the effective limit `limit` for the current window, with no card."""
    standing = limited(book, budget)
    granted = grant(book, actor, standing, standing.raise_to(limit))
    review(book, "the budget was raised")
    return granted


def grant(book: Book, actor: Actor, standing: Standing, amount: int, card: str = "") -> Raise:
    """Record a raise. The caller then has the paused work reviewed."""
    budget, limit = standing.budget, standing.effective + amount
    granted = Raise.objects.create(
        amount=amount,
        limit=limit,
        card=card,
        actor=actor.name,
        channel=actor.channel,
        **lifecycle.on_budget(book, budget),
    )
    _move(book, granted, amount)
    was, now = (show(value, budget.unit, exact=True) for value in (standing.effective, limit))
    summary = f"The budget of {budget} was raised from {was} to {now}."
    _emit(book, Event.Type.RAISE_GRANTED, summary, granted, actor)
    return granted


def undo(book: Book, actor: Actor, raise_id: int) -> Raise:
    granted = Raise.objects.filter(id=raise_id).first()
    if granted is None:
        raise Rejected("not_found", "There is no such raise.")
    if granted.undone_at:
        raise Rejected("conflict", "That raise has already been undone.")
    if granted.period != book.periods.key(granted.window):
        raise Rejected("conflict", "That raise has ended with its window.")
    granted.undone_at = book.now
    granted.save()
    _move(book, granted, -granted.amount)
    amount = show(granted.amount, granted.unit, exact=True)
    summary = f"A raise of {amount} to the budget of {granted.budget} was undone."
    _emit(book, Event.Type.RAISE_UNDONE, summary, granted, actor)
    review(book, "a raise was undone")
    return granted


def _move(book: Book, granted: Raise, amount: int) -> None:
    total = book.total(total_key(book, granted.budget))
    add_to(total.raised, {granted.unit: amount})
    book.totals.save(total)


def _emit(book: Book, type: str, summary: str, granted: Raise, actor: Actor) -> None:
    data = {
        **budget_data(granted.budget),
        "raise": granted.id,
        "amount": to_text(granted.amount, granted.unit),
        "before": to_text(granted.limit - granted.amount, granted.unit),
        "after": to_text(granted.limit, granted.unit),
        "card": granted.card or None,
    }
    scenario = granted.name if granted.scope == "scenario" else ""
    book.emit(type, summary, data, actor, scenario=scenario, run=granted.run, card=granted.card)
