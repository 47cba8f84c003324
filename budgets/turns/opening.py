"""Opens a turn that has been admitted: its row, its reservation, and its place in its run."""

from datetime import timedelta

from msgspec.structs import replace

from budgets.access import keys
from budgets.access.policy import allows
from budgets.access.principal import Action
from budgets.accounting import counters, credit, units, warnings
from budgets.accounting.balances import Need, balance_of
from budgets.breakers import counting
from budgets.models import Key, Run, Turn
from budgets.rules.amounts import COUNTED_UNITS
from budgets.rules.verdict import Balance
from budgets.runs import payloads, states
from budgets.store import bulk_sql
from budgets.store.transaction import Transaction
from budgets.turns import releases, settlement, watching
from budgets.turns.sizing import Sized


def open_turn(
    tx: Transaction, key: Key, sized: Sized, run: Run | None, release: Turn | Run | None
) -> Turn:
    ask, need, is_blocked = sized.ask, sized.need, bool(sized.blocking)
    watching.note(tx, ask, need, sized.balances)
    turn = _reserve(tx, key, sized)
    if release:
        releases.use(tx, release, turn, need, is_needed=is_blocked)
    if run:
        _join_run(tx, key, run, turn, ask.lease)
    _warn_of_counts(tx, need, sized.balances)
    counting.admitted(tx, turn, ask.fingerprint)
    return turn


def _reserve(tx: Transaction, key: Key, sized: Sized) -> Turn:
    ask, need, attempt = sized.ask, sized.need, sized.attempt
    units.note_units(tx, key, need.amounts)
    turn = bulk_sql.new(
        Turn,
        id=ask.id,
        at=tx.now,
        state=Turn.State.OPEN,
        role=need.role,
        scenario=need.scenario,
        run=need.run,
        kind=ask.kind,
        ancestors=need.ancestors,
        opens_attempt=attempt,
        reserve={unit: a for unit, a in need.amounts.items() if unit not in COUNTED_UNITS},
        max_usd=ask.max_usd,
        expires_at=tx.now + timedelta(seconds=ask.ttl),
        charge_on_expiry=ask.charge_on_expiry is not False,
        charges_by_default=ask.charge_on_expiry is None,
        provider=ask.provider,
        model=ask.model,
        released=False,
        took_input=False,
        cost={},
        if_lost=settlement.as_progress(sized.reservation.if_lost),
        ask_digest=ask.digest(need.role),
        cost_digest="",
        key=key.name,
        labels=need.labels,
        by_model=need.by_model,
    )
    counters.reserve(tx, turn)
    # As in the totals, the turn itself counts under its first model alone.
    counters.spend(tx, replace(need, by_model={}), turn.at, turn.counted)
    credit.after_admission(tx, turn)
    tx.note_spend(turn, turn.at, turn.counted)
    if attempt:
        tx.attempts.remember(turn)
    return tx.turns.save(turn)


def _join_run(tx: Transaction, key: Key, run: Run, turn: Turn, lease: int | None) -> None:
    if turn.released or not run.has_turns:
        run.released, run.has_turns, run.role = False, True, run.role or turn.role
        tx.runs.save(run)
    if turn.released:
        run.allowance = {}
    if run.state == Run.State.READY:
        if lease is None:
            states.take_up(tx, run, "", None)
        else:
            states.go_on(tx, run)
    states.note_activity(tx, run, turn.expires_at)
    # The gateway has no way to show input to its caller.
    takes_input = run.has_input and not (turn.ancestors or turn.provider)
    if takes_input and allows(keys.principal(tx, key), Action.WORK, run):
        payloads.hand_over_input(tx, run, turn)


def _warn_of_counts(tx: Transaction, need: Need, balances: list[Balance]) -> None:
    """Turns and attempts are spent by being admitted, so their warnings are due now."""
    counted = (balance_of(tx, b.budget) for b in balances if b.budget.unit in COUNTED_UNITS)
    warnings.after_spend(tx, need, [balance for balance in counted if balance])
