"""Decides whether a turn may start. Every budget passes, or nothing is taken."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta
from functools import partial

from budgets import keys
from budgets.accounting import ledger, warnings
from budgets.accounting.balances import Need, balance_of, balances_for, frozen_subjects
from budgets.models import Key, Run, Turn
from budgets.rules.amounts import COUNTED_UNITS, ONE, add_to
from budgets.rules.errors import Invalid, Rejected
from budgets.rules.verdict import Balance, Verdict
from budgets.runs import payloads, resuming, states
from budgets.store.transaction import Transaction
from budgets.store.writer import Command
from budgets.turns import expiry
from budgets.turns.refusals import Refusing
from budgets.turns.types import Admitted, Ask, Refusal, conflict, scenario_of

MAX_DEPTH = 32


def admit(
    key: Key, ask: Ask, *, will_wait: bool = False, has_asked: bool = False
) -> Command[Admitted | Refusal]:
    """A caller that `will_wait` keeps its run going. One that `has_asked` is not counted again."""
    apply = partial(_admit, key=key, ask=ask, will_wait=will_wait, has_asked=has_asked)
    return Command(apply, partial(_prepare, key=key, ask=ask))


def _prepare(tx: Transaction, key: Key, ask: Ask) -> Iterator[None]:
    tx.turns.want(ask.id, ask.parent)
    yield
    parent = tx.turns.get(ask.parent)
    run_id = parent.run if parent else ask.run
    tx.turns.want(*parent.ancestors if parent else ())
    tx.runs.want(run_id)
    tx.attempts.want(_attempt_key(run_id, ask.attempt) if ask.attempt else "")
    yield
    source = parent or tx.runs.get(run_id)
    scenario = source.scenario if source else ask.scenario or key.scenario
    role = ask.role or keys.role_for(key, "")
    tx.totals.want(*tx.total_keys(Need(role, scenario, run_id), tx.now))


def _admit(
    tx: Transaction, key: Key, ask: Ask, will_wait: bool, has_asked: bool
) -> Admitted | Refusal:
    keys.check_live(tx, key)
    if ask.worst_case:
        ask = replace(ask, reserve=ask.worst_case(tx))
    role = keys.role_for(key, ask.role)
    if turn := tx.turns.get(ask.id):
        keys.check_turn(key, turn, "id")
        if turn.ask_digest != ask.digest(role):
            raise conflict("turn", ask.id)
        return _admitted(tx, turn)

    parent = _parent(tx, key, ask)
    run = tx.runs.get(parent.run if parent else ask.run)
    scenario = parent.scenario if parent else scenario_of(key, ask.scenario, run)
    if run:
        states.check_unfinished(run)
        states.check_lease(run, ask.lease)
    ledger.check_units(tx, ask.reserve, "reserve")

    if ask.run and not run:
        run = states.begin(tx, Run(id=ask.run, scenario=scenario, role=role))
    attempt = _new_attempt(tx, ask, run)
    counted = dict.fromkeys(COUNTED_UNITS if attempt else ["turns"], ONE)
    ancestors = [*parent.ancestors, parent.id] if parent else []
    need = Need(role, scenario, run.id if run else "", _reserve(ask) | counted, ancestors)
    attended = ask.attended and not (run or parent or has_asked)
    refuse = Refusing(tx, need, run, attended, will_wait, has_asked)

    if frozen := frozen_subjects(tx, need):
        return refuse.frozen(frozen)
    is_covered = _is_under_release(tx, ancestors)
    if run and not is_covered and _stays_paused(tx, run):
        return refuse.paused(run)
    is_released = bool(run and run.released and not is_covered)
    balances = _balances(tx, need)
    if not (is_covered or is_released):
        if blocking := [s for s in balances if s.verdict is Verdict.REFUSED]:
            return refuse.spent(blocking)
        if blocking := [s for s in balances if s.verdict is Verdict.BUSY]:
            return refuse.busy(blocking)

    turn = _open_turn(tx, ask, need, attempt, is_released)
    if run:
        _join_run(tx, run, turn, ask.lease)
    _warn_of_counts(tx, need, balances)
    return _admitted(tx, turn)


def _admitted(tx: Transaction, turn: Turn) -> Admitted:
    run = tx.runs.get(turn.run)
    return Admitted(turn, payloads.input_of(turn), run.lease if run else None)


def _parent(tx: Transaction, key: Key, ask: Ask) -> Turn | None:
    if not ask.parent:
        return None
    parent = tx.turns.get(ask.parent)
    if parent is None:
        raise Rejected("not_found", f'There is no parent turn "{ask.parent}".', field="parent")
    keys.check_turn(key, parent, "parent")
    keys.scenario_for(key, ask.scenario)
    for field in ("run", "scenario"):
        if getattr(ask, field) not in ("", getattr(parent, field)):
            message = f"A sub-agent has its parent's {field}. Leave it out, or name the same."
            raise Rejected("conflict", message, field=field)
    if len(parent.ancestors) >= MAX_DEPTH:
        raise Invalid(f"sub-agents can be at most {MAX_DEPTH} deep", field="parent")
    return parent


def _reserve(ask: Ask) -> dict[str, int]:
    """Metered dollars count at list price too."""
    listed = max(ask.reserve.get("usd", 0), ask.reserve.get("usd_list", 0))
    return {unit: amount for unit, amount in (ask.reserve | {"usd_list": listed}).items() if amount}


def _attempt_key(run_id: str, attempt: str) -> str:
    return f"{run_id}/{attempt}"


def _new_attempt(tx: Transaction, ask: Ask, run: Run | None) -> str | None:
    """A run's first turn begins an attempt, and so does every attempt id not seen before."""
    key = _attempt_key(run.id if run else "", ask.attempt)
    if run and not run.has_turns:
        return key
    return key if ask.attempt and not tx.attempts.get(key) else None


def _is_under_release(tx: Transaction, ancestors: list[str]) -> bool:
    return any(t.released and t.state == Turn.State.OPEN for t in tx.turns.get_all(ancestors))


def _stays_paused(tx: Transaction, run: Run) -> bool:
    # A window may have turned before any worker has noticed.
    if tx.brain.review_due and run.pause_reason == "budget" and not run.manual:
        resuming.recheck(tx, run, "a new window began")
    return run.state == Run.State.PAUSED


def _balances(tx: Transaction, need: Need) -> list[Balance]:
    balances = balances_for(tx, need)
    if not tx.has_expired_turns and any(s.verdict is Verdict.BUSY for s in balances):
        expiry.expire_due(tx)
        return balances_for(tx, need)
    return balances


def _open_turn(tx: Transaction, ask: Ask, need: Need, attempt: str | None, released: bool) -> Turn:
    turn = Turn(
        id=ask.id,
        at=tx.now,
        state=Turn.State.OPEN,
        role=need.role,
        scenario=need.scenario,
        run=need.run,
        kind=ask.kind,
        ancestors=need.ancestors,
        opens_attempt=attempt,
        reserve=_reserve(ask),
        max_usd=ask.max_usd,
        expires_at=tx.now + timedelta(seconds=ask.ttl),
        charge_on_expiry=ask.charge_on_expiry,
        provider=ask.provider,
        model=ask.model,
        released=released,
        took_input=False,
        cost={},
        ask_digest=ask.digest(need.role),
        cost_digest="",
    )
    counted = turn.counted
    for total in tx.totals_to_change(turn, turn.at):
        add_to(total.spent, counted)
        add_to(total.reserved, turn.reserve)
    if attempt:
        tx.attempts.remember(turn)
    return tx.turns.save(turn)


def _join_run(tx: Transaction, run: Run, turn: Turn, lease: int | None) -> None:
    if turn.released or not run.has_turns:
        run.released, run.has_turns, run.role = False, True, run.role or turn.role
        tx.runs.save(run)
    if run.state == Run.State.READY:
        if lease is None:
            states.take_up(tx, run, "", None)
        else:
            states.go_on(tx, run)
    # The gateway has no way to show input to its caller.
    if run.has_input and not (turn.ancestors or turn.provider):
        payloads.hand_over_input(tx, run, turn)


def _warn_of_counts(tx: Transaction, need: Need, balances: list[Balance]) -> None:
    counted = (balance_of(tx, s.budget) for s in balances if s.budget.unit in COUNTED_UNITS)
    warnings.after_spend(tx, need, [balance for balance in counted if balance])
