"""What stops and requests have in common: they open once, and close once."""

from typing import Any

from budgets.accounting.warnings import budget_data
from budgets.models import Event, Question, Stop
from budgets.rules.actors import NOBODY, Actor
from budgets.rules.limits import Budget
from budgets.store.transaction import Book


def on_budget(book: Book, budget: Budget) -> dict[str, Any]:
    """The columns that tie a new row to a budget's current period."""
    period, end = book.periods.key(budget.window), book.periods.end(budget.window)
    return {**budget._asdict(), "period": period, "period_end": end, "at": book.now}


def announce(book: Book, question: Question, summary: str, actor: Actor = NOBODY) -> None:
    type = Event.Type.CARD_OPENED if question.is_pending else Event.Type.CARD_CLOSED
    data = {
        "card": question.id,
        "kind": "incident" if isinstance(question, Stop) else "request",
        "status": question.status,
        **budget_data(question.budget),
    }
    scenario = question.name if question.scope == "scenario" else ""
    book.emit(type, summary, data, actor, scenario=scenario, run=question.run, card=question.id)


def close(book: Book, question: Question, status: str, outcome: str, actor: Actor = NOBODY) -> None:
    question.status, question.outcome, question.closed_at = status, outcome, book.now
    question.closed_by, question.closed_via = actor
    if isinstance(question, Stop):
        book.stops.save(question)
    else:
        question.save()
    announce(book, question, f"The card of {question.budget}: {outcome}", actor)
    book.wake_waiters()
