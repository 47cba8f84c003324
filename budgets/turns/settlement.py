"""What happens to a turn after it is admitted: it is settled, voided or given more time."""

from collections.abc import Iterator, Sequence
from datetime import timedelta
from functools import partial
from typing import Any

from msgspec.structs import replace

from budgets.access import keys
from budgets.access.policy import require
from budgets.access.principal import Action, Principal
from budgets.accounting import counters, credit, ledger, running_totals, units, warnings
from budgets.accounting.balances import Need
from budgets.breakers import counting, culprits, spend
from budgets.controls import corrections
from budgets.models import Entry, Key, Turn
from budgets.rules.amounts import DOLLAR_UNITS, Amounts, add_to
from budgets.rules.costs import Cost
from budgets.rules.errors import Rejected
from budgets.runs import payloads, resuming, states
from budgets.store.transaction import Transaction
from budgets.store.writer import Command
from budgets.turns import placement, releases
from budgets.turns.types import conflict, short_digest

_TOKEN_COUNTS = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens")
# The fields of a `Cost` that `Turn.if_lost` keeps.
_PROGRESS = ("price", "units", "answer_id", "instead_of", "is_callers_own", *_TOKEN_COUNTS)

# Only the gateway knows whether a call `has_failed` at its provider.


def settle(
    by: Key | Principal,
    turn_id: str,
    cost: Cost,
    *,
    has_failed: bool = False,
    others: Sequence[tuple[str, Cost]] = (),
) -> Command[Turn]:
    """Record what a turn cost, however late or large: that money is already spent.

    `others` has the name and the cost of each further model that it used.
    """

    def apply(tx: Transaction) -> Turn:
        turn, digest = _own_turn(tx, by, turn_id), cost_digest(cost, [each for _, each in others])
        if turn.state == Turn.State.SETTLED:
            if turn.cost_digest != digest:
                raise conflict("settlement of turn", turn.id)
            return turn
        key = by if isinstance(by, Key) else None
        booked = running_totals.growth(tx, key, turn.role, units.within_the_share(tx, key, cost))
        estimates = ledger.expiry_estimates(tx, turn)
        refunds = close(tx, turn, Turn.State.SETTLED)
        turn.cost_digest = digest
        charge(tx, turn, booked, Entry.Source.TURN, others, replaces=estimates, refunds=refunds)
        if run := tx.runs.get(turn.run):
            states.note_cost(tx, run, turn.cost)
        counting.settled(tx, turn, has_failed=has_failed)
        _resume_blocked_work(tx, turn)
        return turn

    return Command(
        apply, partial(_preload, turn_id=turn_id, model=cost.model, takes_back=has_failed)
    )


def void(by: Key | Principal, turn_id: str, *, has_failed: bool = False) -> Command[Turn]:
    """Free a turn that never ran. It still counts as an admitted turn."""

    def apply(tx: Transaction) -> Turn:
        turn = _own_turn(tx, by, turn_id)
        if turn.state == Turn.State.SETTLED:
            raise Rejected("conflict", f'Turn "{turn.id}" is settled, so it cannot be voided.')
        if turn.state != Turn.State.VOIDED:
            counting.voided(tx, turn, has_failed=has_failed)
        close(tx, turn, Turn.State.VOIDED)
        payloads.take_back_input(tx, turn)
        _resume_blocked_work(tx, turn)
        return turn

    return Command(apply, partial(_preload, turn_id=turn_id, model="", takes_back=True))


def extend(
    by: Key | Principal, turn_id: str, ttl: int, if_lost: Cost | None = None
) -> Command[Turn]:
    """Renew a lease. If it runs out, `if_lost` is booked, or without it the whole reservation."""

    def apply(tx: Transaction) -> Turn:
        turn = _own_turn(tx, by, turn_id)
        if turn.is_freed and turn.provider:
            raise Rejected("freed", f'An owner has ended turn "{turn.id}".')
        if turn.state != Turn.State.OPEN:
            raise Rejected("conflict", f'Turn "{turn.id}" is {turn.state}, so it has no lease.')
        turn.expires_at = tx.now + timedelta(seconds=ttl)
        turn.if_lost = as_progress(if_lost)
        if run := tx.runs.get(turn.run):
            states.note_activity(tx, run, turn.expires_at)
        return tx.turns.save(turn)

    return Command(apply, partial(_preload, turn_id=turn_id, model=""))


def close(tx: Transaction, turn: Turn, state: str) -> list[Entry]:
    """Free what the turn holds: its reservation, or the estimate that it was charged instead.

    Returns the rows that take back an estimate.
    """
    refunds = []
    if turn.state == Turn.State.OPEN and turn.reserve:
        counters.reserve(tx, turn, -1)
        credit.note_reservations(tx, turn)
        releases.draw(tx, turn, turn.reserve, -1)
        if turn.blocks_sub_agent:
            _mark_for_review(tx)
    if turn.state == Turn.State.EXPIRED and turn.cost:
        estimates = ledger.expiry_estimates(tx, turn)
        refunds = [_take_back(tx, turn, row) for row in estimates] or [_take_back(tx, turn, None)]
        if state != Turn.State.SETTLED:
            credit.after_rows(tx, refunds)
        releases.draw(tx, turn, turn.cost, -1)
        _mark_for_review(tx)
    turn.state, turn.expires_at, turn.cost = state, None, {}
    tx.turns.save(turn)
    return refunds


def _take_back(tx: Transaction, turn: Turn, row: Entry | None) -> Entry:
    """Undo an estimate as it stands, and move no credit. With no `row`, it has been pruned."""
    stands_at = turn.cost
    if row:
        stands_at = Cost(corrections.net_price(row), row.subscription, row.units).amounts
    refund = {unit: -amount for unit, amount in stands_at.items()}
    cost = estimate_of(turn, refund, "Takes back the estimate, now that the turn has reported.")
    if row:
        counts = {count: -getattr(row, count) for count in _TOKEN_COUNTS}
        cost = replace(cost, model=row.model, **counts)
    columns: dict[str, Any] = {"turn": turn.id, "kind": turn.kind, "restates": row and row.id}
    source = Entry.Source.CORRECTION
    return ledger.post(tx, row or turn, turn.at, cost, source, moves_credit=False, **columns)


def charge(
    tx: Transaction,
    turn: Turn,
    cost: Cost,
    source: str,
    others: Sequence[tuple[str, Cost]] = (),
    replaces: Sequence[Entry] = (),
    refunds: Sequence[Entry] = (),
) -> None:
    """Book the cost of a turn that has been closed, in the windows in which it was admitted.

    A late settlement `replaces` the estimate that the turn was charged when its lease ran out.
    Credit then moves only by the difference between the cost and that estimate's `refunds`.
    """
    # A gateway call counts under the model that it was admitted for, whatever name answered.
    labels = turn.labels if turn.provider else placement.as_served(turn.labels, cost)
    place = Need(turn.role, turn.scenario, turn.run, labels=labels)
    columns = {"turn": turn.id, "kind": turn.kind, "restates": replaces[0].id if replaces else None}
    rows = ledger.post_call(
        tx, place, turn.at, cost, others, source, moves_credit=not refunds, **columns
    )
    if refunds:
        credit.after_rows(tx, [*refunds, *rows])
    turn.cost = ledger.sum_of(rows)
    releases.draw(tx, turn, turn.cost)
    for row in rows:
        warnings.after_spend(tx, row)
    spend.count(tx, place, turn.cost, counted_before=ledger.sum_of(replaces))


def estimate_of(turn: Turn, amounts: Amounts, note: str) -> Cost:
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


def as_progress(cost: Cost | None) -> dict[str, Any]:
    return {name: getattr(cost, name) for name in _PROGRESS} if cost else {}


def cost_if_lost(turn: Turn) -> Cost:
    """What a turn that never reported is charged: its last known progress, or its reservation."""
    if not turn.if_lost:
        return estimate_of(turn, turn.reserve, "The turn never reported what it cost.")
    estimate = estimate_of(turn, {}, "The call was lost. It had used this much when last seen.")
    return replace(estimate, **{k: v for k, v in turn.if_lost.items() if k in _PROGRESS})


def _mark_for_review(tx: Transaction) -> None:
    """Money has come free that may have refused some work. The next sweep looks, at the latest."""
    tx.brain.review_due = True
    tx.wake_waiters()


def _resume_blocked_work(tx: Transaction, turn: Turn) -> None:
    if turn.blocks_sub_agent and tx.brain.review_due:
        resuming.review(tx, "a parent turn has freed its reservation")


def find_turn(tx: Transaction, by: Principal, action: Action, turn_id: str) -> Turn:
    turn = tx.turns.get(turn_id)
    if turn is None:
        raise Rejected("not_found", f'There is no turn "{turn_id}".', field="id")
    require(by, action, turn, "id")
    return turn


def _own_turn(tx: Transaction, by: Key | Principal, turn_id: str) -> Turn:
    if isinstance(by, Principal):
        return find_turn(tx, by, Action.WORK, turn_id)
    turn = find_turn(tx, keys.principal(tx, by), Action.WORK, turn_id)
    keys.require_ends(by, turn)
    return turn


def _preload(tx: Transaction, turn_id: str, model: str, takes_back: bool = False) -> Iterator[None]:
    tx.turns.want(turn_id)
    yield
    if turn := tx.turns.get(turn_id):
        tx.runs.want(turn.run)
        tx.values.want(turn.labels.items())
        yield
        ledger.want_rows(tx, turn, turn.at, model)
        culprits.want_states(tx, turn, counts_repeats=takes_back)


def cost_digest(cost: Cost, others: Sequence[Cost]) -> str:
    """Of the whole call, as stored digests are, however it is split between its models."""
    parts, amounts = [cost, *others], dict(cost.units)
    for other in others:
        add_to(amounts, other.units)
    # A price worked out from tokens is not the caller's content: rates may change between repeats.
    tokens = sum(each.input_tokens for each in parts), sum(each.output_tokens for each in parts)
    price = None if any(tokens) else cost.price
    units = sorted(amounts.items())
    labels = cost.subscription, cost.provider, cost.model, cost.session
    return short_digest(price, tokens, units, labels)
