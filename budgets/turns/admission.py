"""Decides whether a turn may start. Every budget passes, or nothing is taken."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta
from functools import partial

from budgets import keys
from budgets.accounting import ledger, warnings
from budgets.accounting.balances import Need, frozen_subjects, standing_of, standings_for
from budgets.models import Key, Run, Turn
from budgets.rules.amounts import COUNTED_UNITS, ONE, add_to
from budgets.rules.errors import Invalid, Rejected
from budgets.rules.verdict import Standing, Verdict
from budgets.runs import payloads, resuming, states
from budgets.store.transaction import Book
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


def _prepare(book: Book, key: Key, ask: Ask) -> Iterator[None]:
    book.turns.want(ask.id, ask.parent)
    yield
    parent = book.turns.get(ask.parent)
    run_id = parent.run if parent else ask.run
    book.turns.want(*parent.ancestors if parent else ())
    book.runs.want(run_id)
    book.attempts.want(_attempt_key(run_id, ask.attempt) if ask.attempt else "")
    yield
    source = parent or book.runs.get(run_id)
    scenario = source.scenario if source else ask.scenario or key.scenario
    role = ask.role or keys.role_for(key, "")
    book.totals.want(*book.total_keys(Need(role, scenario, run_id), book.now))


def _admit(book: Book, key: Key, ask: Ask, will_wait: bool, has_asked: bool) -> Admitted | Refusal:
    keys.check_live(book, key)
    if ask.worst_case:
        ask = replace(ask, reserve=ask.worst_case(book))
    role = keys.role_for(key, ask.role)
    if turn := book.turns.get(ask.id):
        keys.check_turn(key, turn, "id")
        if turn.ask_digest != ask.digest(role):
            raise conflict("turn", ask.id)
        return _admitted(book, turn)

    parent = _parent(book, key, ask)
    run = book.runs.get(parent.run if parent else ask.run)
    scenario = parent.scenario if parent else scenario_of(key, ask.scenario, run)
    if run:
        states.check_unfinished(run)
        states.check_lease(run, ask.lease)
    ledger.check_units(book, ask.reserve, "reserve")

    if ask.run and not run:
        run = states.begin(book, Run(id=ask.run, scenario=scenario, role=role))
    attempt = _new_attempt(book, ask, run)
    counted = dict.fromkeys(COUNTED_UNITS if attempt else ["turns"], ONE)
    ancestors = [*parent.ancestors, parent.id] if parent else []
    need = Need(role, scenario, run.id if run else "", _reserve(ask) | counted, ancestors)
    attended = ask.attended and not (run or parent or has_asked)
    refuse = Refusing(book, need, run, attended, will_wait, has_asked)

    if frozen := frozen_subjects(book, need):
        return refuse.frozen(frozen)
    is_covered = _is_under_release(book, ancestors)
    if run and not is_covered and _stays_paused(book, run):
        return refuse.paused(run)
    is_released = bool(run and run.released and not is_covered)
    standings = _standings(book, need)
    if not (is_covered or is_released):
        if blocking := [s for s in standings if s.verdict is Verdict.REFUSED]:
            return refuse.spent(blocking)
        if blocking := [s for s in standings if s.verdict is Verdict.BUSY]:
            return refuse.busy(blocking)

    turn = _open_turn(book, ask, need, attempt, is_released)
    if run:
        _join_run(book, run, turn, ask.lease)
    _warn_of_counts(book, need, standings)
    return _admitted(book, turn)


def _admitted(book: Book, turn: Turn) -> Admitted:
    run = book.runs.get(turn.run)
    return Admitted(turn, payloads.input_of(turn), run.lease if run else None)


def _parent(book: Book, key: Key, ask: Ask) -> Turn | None:
    if not ask.parent:
        return None
    parent = book.turns.get(ask.parent)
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


def _new_attempt(book: Book, ask: Ask, run: Run | None) -> str | None:
    """A run's first turn begins an attempt, and so does every attempt id not seen before."""
    key = _attempt_key(run.id if run else "", ask.attempt)
    if run and not run.has_turns:
        return key
    return key if ask.attempt and not book.attempts.get(key) else None


def _is_under_release(book: Book, ancestors: list[str]) -> bool:
    return any(t.released and t.state == Turn.State.OPEN for t in book.turns.get_all(ancestors))


def _stays_paused(book: Book, run: Run) -> bool:
    # A window may have turned before any worker has noticed.
    if book.brain.review_due and run.pause_reason == "budget" and not run.manual:
        resuming.recheck(book, run, "a new window began")
    return run.state == Run.State.PAUSED


def _standings(book: Book, need: Need) -> list[Standing]:
    standings = standings_for(book, need)
    if not book.has_expired_turns and any(s.verdict is Verdict.BUSY for s in standings):
        expiry.expire_due(book)
        return standings_for(book, need)
    return standings


def _open_turn(book: Book, ask: Ask, need: Need, attempt: str | None, released: bool) -> Turn:
    turn = Turn(
        id=ask.id,
        at=book.now,
        state=Turn.State.OPEN,
        role=need.role,
        scenario=need.scenario,
        run=need.run,
        kind=ask.kind,
        ancestors=need.ancestors,
        opens_attempt=attempt,
        reserve=_reserve(ask),
        max_usd=ask.max_usd,
        expires_at=book.now + timedelta(seconds=ask.ttl),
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
    for total in book.totals_to_change(turn, turn.at):
        add_to(total.spent, counted)
        add_to(total.reserved, turn.reserve)
    if attempt:
        book.attempts.remember(turn)
    return book.turns.save(turn)


def _join_run(book: Book, run: Run, turn: Turn, lease: int | None) -> None:
    if turn.released or not run.has_turns:
        run.released, run.has_turns, run.role = False, True, run.role or turn.role
        book.runs.save(run)
    if run.state == Run.State.READY:
        if lease is None:
            states.take_up(book, run, "", None)
        else:
            states.go_on(book, run)
    # The gateway has no way to show input to its caller.
    if run.has_input and not (turn.ancestors or turn.provider):
        payloads.hand_over_input(book, run, turn)


def _warn_of_counts(book: Book, need: Need, standings: list[Standing]) -> None:
    counted = (standing_of(book, s.budget) for s in standings if s.budget.unit in COUNTED_UNITS)
    warnings.after_spend(book, need, [standing for standing in counted if standing])
