"""Works out what a turn needs, and how each of its budgets would take that."""

from collections.abc import Mapping

from msgspec import Struct

from budgets.accounting import units
from budgets.accounting.balances import Need, balances_at, weigh
from budgets.models import Key
from budgets.rules.amounts import COUNTED_UNITS, ONE
from budgets.rules.limits import Budget
from budgets.rules.verdict import Balance, Verdict
from budgets.runs import states
from budgets.store.transaction import Transaction
from budgets.turns import expiry, placement
from budgets.turns.types import Ask, Reservation, at_list_price_too


class Sized(Struct, frozen=True):
    ask: Ask
    need: Need
    balances: list[Balance]
    reservation: Reservation
    # The key of the attempt that it would begin.
    attempt: str | None
    # Those of its balances that it does not fit.
    blocking: list[Balance]


def size_up(tx: Transaction, key: Key, ask: Ask, queued: Mapping[Budget, int]) -> Sized:
    """`queued` is the room that earlier callers are waiting for."""
    return _weigh_up(tx, ask, _place_of(tx, key, ask), queued)


def _weigh_up(tx: Transaction, ask: Ask, place: Need, queued: Mapping[Budget, int]) -> Sized:
    attempt = _new_attempt(tx, ask, place.run)
    balances = weigh(tx, balances_at(tx, place), place)
    # A sub-agent must not queue behind a caller that is waiting for its parent to end.
    if queued and not any(balance.held for balance in balances):
        for balance in balances:
            balance.queued = queued.get(balance.budget, 0)
    reservation = ask.fit(tx, balances) if ask.fit else Reservation(ask.reserve)
    counted = dict.fromkeys(COUNTED_UNITS if attempt else ["turns"], ONE)
    need = placement.with_amounts(place, ask, reservation, counted)
    weigh(tx, balances, need)
    blocking = [balance for balance in balances if balance.verdict is not Verdict.FITS]
    if not tx.has_expired_turns and any(balance.verdict is Verdict.BUSY for balance in blocking):
        # The room may be held by leases that have run out since the last sweep.
        expiry.expire_due(tx)
        return _weigh_up(tx, ask, place, queued)
    return Sized(ask, need, balances, reservation, attempt, blocking)


def asked_of(balance: Balance, reservation: Reservation) -> int:
    """What a reservation asks of one budget. One for several models must have `by_model`."""
    if not reservation.by_model and balance.budget.unit != "usd_list":
        return reservation.amounts.get(balance.budget.unit, 0)
    by_model = {model: at_list_price_too(each) for model, each in reservation.by_model.items()}
    return balance.budget.share_of(at_list_price_too(reservation.amounts), by_model)


def attempt_key(run_id: str, attempt: str) -> str:
    return f"{run_id}/{attempt}"


def _place_of(tx: Transaction, key: Key, ask: Ask) -> Need:
    place = placement.of_turn(tx, key, ask)
    if run := tx.runs.get(place.run):
        states.check_unfinished(run)
        states.check_lease(run, ask.lease)
    units.check_units(tx, ask.reserve, "reserve", key)
    return place


def _new_attempt(tx: Transaction, ask: Ask, run_id: str) -> str | None:
    """A run's first turn begins an attempt, and so does every attempt id not seen before."""
    key, run = attempt_key(run_id, ask.attempt), tx.runs.get(run_id)
    if run_id and not (run and run.has_turns):
        return key
    return key if ask.attempt and not tx.attempts.get(key) else None
