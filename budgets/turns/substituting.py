"""Chooses, under the lock, between a gateway call and the same call on a cheaper model."""

from collections.abc import Mapping
from typing import NamedTuple

from msgspec.structs import replace

from budgets.accounting import cheaper_models
from budgets.accounting.balances import Need, can_stand_in
from budgets.models import Key
from budgets.rules.errors import Rejected
from budgets.rules.limits import Budget
from budgets.rules.verdict import Verdict
from budgets.store.transaction import Transaction
from budgets.turns.sizing import Sized, size_up
from budgets.turns.types import Ask


class Choice(NamedTuple):
    # What a card or a paused run keeps: the call as it was asked, with its cheaper form inside.
    asked: Need
    # What the budgets are to judge now.
    sent: Sized


def choose(
    tx: Transaction, key: Key, ask: Ask, queued: Mapping[Budget, int], *, may_tighten: bool
) -> Choice | None:
    """None if the ask's substitute has to be prepared first.

    A call that is about to be refused is weighed on the cheaper model too, for its card.
    """
    given = size_up(tx, key, ask, queued)
    need, balances, substitute = given.need, given.balances, ask.substitute
    as_given = Choice(need, given)
    if substitute is None or not tx.config.cheaper:
        return as_given
    is_due = any(balance.wants_cheaper for balance in balances)
    if not (is_due or _is_refused(given, may_tighten)):
        return as_given
    substitute.wanted = cheaper_models.named_for(tx, key, ask.provider, ask.model)
    if not substitute.wanted:
        return as_given
    if substitute.model != substitute.wanted:
        return None
    try:
        other = size_up(tx, key, substitute.ask, queued) if substitute.ask else None
    except Rejected:
        # Such as for a key that pins the label `model`.
        return as_given
    if other is None:
        return as_given
    if other.reservation.is_loose and substitute.may_tighten:
        return None
    if not can_stand_in(tx, need, balances, other.need, other.balances):
        return as_given
    other = replace(other, reservation=replace(other.reservation, is_loose=False))
    return Choice(replace(need, cheaper=other.need.as_json()), other if is_due else given)


def _is_refused(given: Sized, may_tighten: bool) -> bool:
    if may_tighten and given.reservation.is_loose:
        return False
    return any(balance.asks and balance.verdict is Verdict.REFUSED for balance in given.balances)
