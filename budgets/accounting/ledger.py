"""Writes ledger rows, and counts them in the budgets and totals that they belong to."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from msgspec.structs import replace

from budgets.accounting import counters, credit, guesses
from budgets.accounting.balances import Need, want_counters
from budgets.models import Entry, Turn
from budgets.rules.amounts import Amounts
from budgets.rules.costs import Cost
from budgets.rules.labels import Labels, set_id
from budgets.rules.models import model_name
from budgets.store import bulk_sql
from budgets.store.rollups import Place
from budgets.store.transaction import Transaction


def post(
    tx: Transaction,
    place: Place,
    at: datetime,
    cost: Cost,
    source: str,
    *,
    moves_credit: bool = True,
    **columns: Any,
) -> Entry:
    """Add a row that counts in the windows of `at`. Imported history never moves credit."""
    amounts, labels = cost.amounts, dict(place.labels)
    if source != Entry.Source.CORRECTION:
        # A correction has to land exactly where the row that it corrects did.
        labels = {**served_by(cost), **labels}
    entry = bulk_sql.new(
        Entry,
        at=at,
        recorded_at=tx.now,
        source=source,
        role=place.role,
        scenario=place.scenario,
        run=place.run,
        provider=cost.provider,
        model=cost.model,
        subscription=cost.subscription,
        usd=amounts["usd"],
        usd_list=cost.price,
        units=cost.units,
        input_tokens=cost.input_tokens,
        output_tokens=cost.output_tokens,
        estimate=cost.estimate,
        note=cost.note,
        cache_read_tokens=cost.cache_read_tokens,
        cache_write_tokens=cost.cache_write_tokens,
        guessed_model=cost.guessed_model,
        priced_as=cost.priced_as,
        usage=cost.usage,
        fitted_cap=cost.fitted_cap,
        answer_id=cost.answer_id,
        instead_of=cost.instead_of or None,
        is_callers_own=cost.is_callers_own,
        labels=labels,
        label_set=set_id(labels),
        **columns,
    )
    tx.entries.append(entry)
    counters.spend(tx, entry, at, amounts)
    if entry.restates or (at < tx.now and not entry.turn):
        counters.leave_out(tx, entry)
    if moves_credit and source != Entry.Source.IMPORT:
        credit.after_rows(tx, [entry])
    tx.note_spend(entry, at, amounts, usage_of(entry))
    if cost.guessed_model and source != Entry.Source.IMPORT:
        guesses.tell_once(tx, cost)
    return entry


def post_call(
    tx: Transaction,
    place: Need,
    at: datetime,
    cost: Cost,
    others: Sequence[tuple[str, Cost]],
    source: str,
    **columns: Any,
) -> list[Entry]:
    """Add a row for each model that one call used. `others` names each model after the first."""
    parts = [
        (replace(place, labels=place.labels | {"model": model_name(name)}), each)
        for name, each in others
    ]
    # When only a fallback has answered, the first model has nothing to show.
    if not others or any([*cost.amounts.values(), cost.input_tokens, cost.output_tokens]):
        parts.insert(0, (place, cost))
    rows = []
    for whose, each in parts:
        rows.append(post(tx, whose, at, each, source, **columns))
        # The caller's id of a report is on one row only.
        columns |= {"is_further_model": True, "report": None}
    return rows


def sum_of(rows: Sequence[Entry]) -> Amounts:
    """Unlike `add_to`, it keeps a unit that comes to nothing: a free call cost 0 usd."""
    total: Amounts = {}
    for row in rows:
        total |= {unit: total.get(unit, 0) + amount for unit, amount in row.amounts.items()}
    return total


def served_by(cost: Cost) -> Labels:
    """The labels that a cost brings with it."""
    labels = {"provider": cost.provider, "model": model_name(cost.model)}
    return {name: value for name, value in labels.items() if value}


def usage_of(entry: Entry) -> dict[str, int]:
    """What a row adds to the columns of `DailySpend` that are not amounts."""
    is_call = entry.source not in (Entry.Source.CORRECTION, Entry.Source.BILL)
    is_call = is_call and not (entry.restates or entry.is_further_model)
    tokens = {"input_tokens": entry.input_tokens, "cache_read_tokens": entry.cache_read_tokens}
    return {"calls": int(is_call), **tokens}


def expiry_estimates(tx: Transaction, turn: Turn) -> list[Entry]:
    """The rows that charged a turn for running out of time, one a model, if they still stand."""
    if turn.state != Turn.State.EXPIRED or not turn.cost:
        return []
    # They may be of this very transaction, and get their ids when they are written.
    tx.flush()
    rows = Entry.objects.filter(at=turn.at, turn=turn.id, source=Entry.Source.EXPIRY)
    return list(rows.order_by("id"))


def want_rows(tx: Transaction, place: Place, at: datetime, model: str) -> None:
    """Have the counters that `post` will touch loaded with the rest of the batch."""
    want_counters(tx, place, at)
    if tx.config.has_hourly_limits or tx.config.has_rate_limits or at < tx.periods.day.start:
        want_counters(tx, place)
    if model and "model" in tx.config.limited_labels:
        want_counters(tx, Need("", labels={"model": model}), at)
