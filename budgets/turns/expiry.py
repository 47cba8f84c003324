"""A reservation is a lease. It ends when its turn does, or when its time runs out."""

from datetime import datetime

from django.db.models import QuerySet

from budgets.accounting import ledger, warnings
from budgets.models import Entry, Turn
from budgets.rules.amounts import DOLLAR_UNITS, Amounts, add_to
from budgets.rules.costs import Cost
from budgets.runs import payloads
from budgets.store.transaction import Transaction

EXPIRY_BATCH = 500


def due(now: datetime) -> QuerySet[Turn]:
    return Turn.objects.filter(expires_at__isnull=False, expires_at__lte=now)


def expire_due(tx: Transaction) -> None:
    tx.has_expired_turns = True
    turns = tx.turns.select(due(tx.now).order_by("expires_at")[:EXPIRY_BATCH])
    for turn in turns:
        ledger.want_rows(tx, turn, turn.at, turn.model)
    for turn in turns:
        close(tx, turn, Turn.State.EXPIRED)
        payloads.take_back_input(tx, turn)
        if turn.charge_on_expiry and turn.reserve:
            cost = _estimate(turn, turn.reserve, "The turn never reported what it cost.")
            turn.cost = cost.amounts
            ledger.post(tx, turn, turn.at, cost, Entry.Source.EXPIRY, **_columns(turn))
            warnings.after_spend(tx, turn)


def close(tx: Transaction, turn: Turn, state: str) -> None:
    """Free what the turn holds: its reservation, or the estimate that it was charged instead."""
    if turn.state == Turn.State.OPEN and turn.reserve:
        for total in tx.totals_to_change(turn, turn.at):
            add_to(total.reserved, turn.reserve, -1)
    if turn.state == Turn.State.EXPIRED and turn.cost:
        refund = {unit: -amount for unit, amount in turn.cost.items()}
        cost = _estimate(turn, refund, "Takes back the estimate, now that the turn has reported.")
        ledger.post(tx, turn, turn.at, cost, Entry.Source.CORRECTION, **_columns(turn))
        tx.brain.review_due = True
        tx.wake_waiters()
    turn.state, turn.expires_at, turn.cost = state, None, {}
    tx.turns.save(turn)


def _estimate(turn: Turn, amounts: Amounts, note: str) -> Cost:
    is_subscription = "usd" not in turn.reserve and "usd_list" in turn.reserve
    return Cost(
        price=amounts.get("usd_list" if is_subscription else "usd", 0),
        subscription=is_subscription,
        units={unit: amount for unit, amount in amounts.items() if unit not in DOLLAR_UNITS},
        provider=turn.provider,
        model=turn.model,
        estimate=True,
        note=note,
    )


def _columns(turn: Turn) -> dict[str, str]:
    return {"turn": turn.id, "kind": turn.kind}
