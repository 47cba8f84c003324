"""Turns that end without a word from their caller: a lease runs out, or an owner frees it."""

from datetime import datetime

from django.db.models import QuerySet

from budgets.accounting import ledger
from budgets.models import Entry, Event, Turn
from budgets.rules.actors import Actor
from budgets.rules.amounts import to_texts
from budgets.rules.errors import Rejected
from budgets.runs import payloads, resuming
from budgets.store.transaction import Transaction
from budgets.turns import settlement

EXPIRY_BATCH = 500


def due(now: datetime) -> QuerySet[Turn]:
    return Turn.objects.filter(expires_at__isnull=False, expires_at__lte=now)


def expire_due(tx: Transaction) -> None:
    tx.has_expired_turns = True
    turns = tx.turns.select(due(tx.now).order_by("expires_at")[:EXPIRY_BATCH])
    tx.runs.want(*(turn.run for turn in turns))
    for turn in turns:
        ledger.want_rows(tx, turn, turn.at, turn.model)
    for turn in turns:
        _expire(tx, turn)
        if turn.charge_on_expiry and turn.reserve:
            note = "The turn never reported what it cost."
            estimate = settlement.estimate_of(turn, turn.reserve, note)
            settlement.charge(tx, turn, estimate, Entry.Source.EXPIRY)


def free(tx: Transaction, actor: Actor, turn_id: str) -> Turn:
    """End a turn's lease with no charge. If its caller settles it later, that is still booked."""
    turn = settlement.find_turn(tx, None, turn_id)
    if turn.state != Turn.State.OPEN:
        raise Rejected("conflict", f'Turn "{turn.id}" is {turn.state}, so it holds nothing.')
    if turn.provider:
        message = f'Turn "{turn.id}" is a call under way. The gateway settles it when it ends.'
        raise Rejected("conflict", message)
    _expire(tx, turn)
    data = {"turn": turn.id, "role": turn.role, "reserve": to_texts(turn.reserve)}
    summary = f"Turn {turn.id} of role {turn.role} was freed."
    tx.emit(Event.Type.TURN_FREED, summary, data, actor, scenario=turn.scenario, run=turn.run)
    resuming.review(tx, "a turn was freed")
    return turn


def _expire(tx: Transaction, turn: Turn) -> None:
    settlement.close(tx, turn, Turn.State.EXPIRED)
    payloads.take_back_input(tx, turn)
