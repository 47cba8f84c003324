"""Warnings before a budget runs out, and word that it has. Each is given once per limit."""

from typing import Any

from budgets.accounting.balances import standings_at
from budgets.models import Event, Total
from budgets.rules.amounts import show, to_text
from budgets.rules.limits import Budget
from budgets.rules.verdict import Standing
from budgets.store.transaction import Book, Place

SCHEMA_VERSION = 1


def budget_data(budget: Budget) -> dict[str, Any]:
    return {
        "budget": str(budget),
        "scope": budget.scope,
        "id": budget.name or None,
        "window": budget.window,
        "unit": budget.unit,
        "run": budget.run or None,
    }


def after_spend(book: Book, place: Place, standings: list[Standing] | None = None) -> None:
    for standing in standings_at(book, place) if standings is None else standings:
        if standing.spent and standing.spent >= standing.effective * standing.limit.warn_at:
            if _is_first(book, standing.total_key, "warned", standing):
                percent = standing.spent * 100 // max(standing.effective, 1)
                _emit(book, Event.Type.BUDGET_WARNING, f"is at {percent}%", standing, place)
            if standing.spent >= standing.effective:
                ran_out(book, standing, place)


def ran_out(book: Book, standing: Standing, place: Place) -> None:
    is_first = _is_first(book, standing.total_key, "exceeded", standing)
    if is_first:
        _emit(book, Event.Type.BUDGET_EXCEEDED, "has run out", standing, place)
    if standing.budget.scope == "brain" and place.scenario:
        # Whoever follows only this scenario hears of the brain's budget too.
        key = Total.key_of(standing.period, "scenario", place.scenario)
        if _is_first(book, key, "brain", standing) and not is_first:
            _emit(book, Event.Type.BUDGET_BLOCKED, f"stops {place.scenario}", standing, place)


def _is_first(book: Book, key: str, kind: str, standing: Standing) -> bool:
    total, mark = book.total(key), f"{kind}:{standing.budget.unit}"
    if total.marks.get(mark) == standing.effective:
        return False
    total.marks[mark] = standing.effective
    book.totals.save(total)
    return True


def _emit(book: Book, type: str, verb: str, standing: Standing, place: Place) -> None:
    unit = standing.budget.unit
    figures = f"{show(standing.spent, unit)} spent of {show(standing.effective, unit)}"
    data = {
        "version": SCHEMA_VERSION,
        **budget_data(standing.budget),
        "used": to_text(standing.spent, unit),
        "limit": to_text(standing.effective, unit),
        "run": place.run or None,
        "scenario": place.scenario or None,
    }
    summary = f"The budget of {standing.budget} {verb}: {figures}."
    book.emit(type, summary, data, scenario=place.scenario, run=place.run)
