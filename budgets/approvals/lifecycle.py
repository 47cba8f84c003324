"""What incidents and requests have in common: how their cards open and close."""

from typing import Any

from budgets.accounting.warnings import budget_data
from budgets.models import CardState, Event, Incident
from budgets.rules.actors import NOBODY, Actor
from budgets.rules.limits import Budget
from budgets.rules.windows import HOUR
from budgets.rules.wording import budget_name
from budgets.store.transaction import Transaction


def on_budget(tx: Transaction, budget: Budget) -> dict[str, Any]:
    """The columns that tie a new row to a budget's current period."""
    period, end = tx.periods.key(budget.window), tx.periods.end(budget.window)
    return {**budget._asdict(), "period": period, "period_end": end, "at": tx.now}


def announce(tx: Transaction, state: CardState, summary: str, actor: Actor = NOBODY) -> None:
    type = Event.Type.CARD_OPENED if state.is_pending else Event.Type.CARD_CLOSED
    _emit(tx, type, state, summary, actor)


def reopen(tx: Transaction, incident: Incident, summary: str) -> None:
    incident.status, incident.outcome, incident.closed_at = Incident.Status.PENDING, "", None
    _emit(tx, Event.Type.CARD_REOPENED, incident, summary, NOBODY)


def _emit(tx: Transaction, type: str, state: CardState, summary: str, actor: Actor) -> None:
    data = {
        "card": state.id,
        "kind": "incident" if isinstance(state, Incident) else "request",
        "status": state.status,
        **budget_data(state.budget),
    }
    if state.window == "hour" and state.period_end:
        data["repeated"] = state.at < state.period_end - HOUR and not state.closed_by
    scenario = state.name if state.scope == "scenario" else ""
    tx.emit(type, summary, data, actor, scenario=scenario, run=state.run, card=state.id)


def close(
    tx: Transaction, state: CardState, status: str, outcome: str, actor: Actor = NOBODY
) -> None:
    state.status, state.outcome, state.closed_at = status, outcome, tx.now
    state.closed_by, state.closed_via = actor
    if isinstance(state, Incident):
        tx.incidents.save(state)
    else:
        state.save()
    announce(tx, state, f"The card of {budget_name(state.budget)}: {outcome}", actor)
    tx.wake_waiters()
