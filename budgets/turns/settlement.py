"""What happens to a turn after it is admitted, and spend that had no turn."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import partial

from budgets import keys
from budgets.accounting import ledger, warnings
from budgets.accounting.balances import Need
from budgets.models import Entry, Key, Run, Session, Turn
from budgets.rules.costs import Cost
from budgets.rules.errors import Rejected
from budgets.runs import payloads, states
from budgets.store.transaction import Transaction
from budgets.store.writer import Command
from budgets.turns import expiry
from budgets.turns.placement import scenario_of
from budgets.turns.types import conflict, short_digest


@dataclass(frozen=True, slots=True)
class Report:
    """Spend with no turn."""

    id: str
    cost: Cost
    role: str = ""
    scenario: str = ""
    run: str = ""
    kind: str = ""


# Below, no key means the gateway. It finishes its turns even if their key has been revoked.


def settle(key: Key | None, turn_id: str, cost: Cost) -> Command[Turn]:
    """Record what a turn cost, however late or large: that money is already spent."""

    def apply(tx: Transaction) -> Turn:
        turn, digest = _own_turn(tx, key, turn_id), _digest(cost)
        if turn.state == Turn.State.SETTLED:
            if turn.cost_digest != digest:
                raise conflict("settlement of turn", turn.id)
            return turn
        ledger.check_units(tx, cost.units, "usage")
        expiry.close(tx, turn, Turn.State.SETTLED)
        booked = _growth(tx, cost)
        turn.cost, turn.cost_digest = booked.amounts, digest
        ledger.post(tx, turn, turn.at, booked, Entry.Source.TURN, turn=turn.id, kind=turn.kind)
        warnings.after_spend(tx, turn)
        return turn

    return Command(apply, partial(_prepare, turn_id=turn_id, model=cost.model))


def void(key: Key | None, turn_id: str) -> Command[Turn]:
    """Free a turn that never ran. It still counts as an admitted turn."""

    def apply(tx: Transaction) -> Turn:
        turn = _own_turn(tx, key, turn_id)
        if turn.state == Turn.State.SETTLED:
            raise Rejected("conflict", f'Turn "{turn.id}" is settled, so it cannot be voided.')
        expiry.close(tx, turn, Turn.State.VOIDED)
        payloads.take_back_input(tx, turn)
        return turn

    return Command(apply, partial(_prepare, turn_id=turn_id, model=""))


def extend(key: Key | None, turn_id: str, ttl: int) -> Command[Turn]:
    def apply(tx: Transaction) -> Turn:
        turn = _own_turn(tx, key, turn_id)
        if turn.state != Turn.State.OPEN:
            raise Rejected("conflict", f'Turn "{turn.id}" is {turn.state}, so it has no lease.')
        turn.expires_at = tx.now + timedelta(seconds=ttl)
        return tx.turns.save(turn)

    return Command(apply, partial(_prepare, turn_id=turn_id, model=""))


def record(key: Key, report: Report) -> Command[Entry]:
    """Record spend that had no turn. No budget refuses it."""

    def prepare(tx: Transaction) -> Iterator[None]:
        tx.reports.want(report.id)
        tx.runs.want(report.run)
        yield
        run = tx.runs.get(report.run)
        scenario = run.scenario if run else report.scenario or key.scenario
        place = Need(report.role or keys.role_for(key, ""), scenario, report.run)
        ledger.want_rows(tx, place, tx.now, report.cost.model)

    def apply(tx: Transaction) -> Entry:
        keys.check_live(tx, key)
        run = tx.runs.get(report.run)
        scenario = scenario_of(key, report.scenario, run)
        place = Need(keys.role_for(key, report.role), scenario, report.run)
        digest = short_digest(place, report.kind, _digest(report.cost))
        if entry := tx.reports.get(report.id):
            if entry.digest != digest:
                raise conflict("usage", report.id)
            return entry
        ledger.check_units(tx, report.cost.units, "usage")
        if report.run and not run:
            states.begin(tx, Run(id=report.run, scenario=scenario, role=place.role))
        columns = {"kind": report.kind, "report": report.id, "digest": digest}
        booked = _growth(tx, report.cost)
        entry = ledger.post(tx, place, tx.now, booked, Entry.Source.USAGE, **columns)
        warnings.after_spend(tx, place)
        return tx.reports.remember(entry)

    return Command(apply, prepare)


def find_turn(tx: Transaction, key: Key | None, turn_id: str) -> Turn:
    if key:
        keys.check_live(tx, key)
    turn = tx.turns.get(turn_id)
    if turn is None:
        raise Rejected("not_found", f'There is no turn "{turn_id}".', field="id")
    if key:
        keys.check_turn(key, turn, "id")
    return turn


def _own_turn(tx: Transaction, key: Key | None, turn_id: str) -> Turn:
    turn = find_turn(tx, key, turn_id)
    if key and turn.provider:
        raise Rejected("forbidden", f'Turn "{turn.id}" belongs to the gateway, which settles it.')
    return turn


def _prepare(tx: Transaction, turn_id: str, model: str) -> Iterator[None]:
    tx.turns.want(turn_id)
    yield
    if turn := tx.turns.get(turn_id):
        ledger.want_rows(tx, turn, turn.at, model)


def _growth(tx: Transaction, cost: Cost) -> Cost:
    """A running total that falls books nothing: it may be a crash's zero, or a late report."""
    if not cost.session:
        return cost
    session = tx.sessions.get(cost.session) or Session(cost.session, 0)
    growth = max(cost.price - session.price, 0)
    tx.sessions.save(session).price += growth
    return replace(cost, price=growth)


def _digest(cost: Cost) -> str:
    # A price worked out from tokens is not the caller's content: rates may change between repeats.
    tokens = cost.input_tokens, cost.output_tokens
    price = None if any(tokens) else cost.price
    units = sorted(cost.units.items())
    labels = cost.subscription, cost.provider, cost.model, cost.session
    return short_digest(price, tokens, units, labels)
