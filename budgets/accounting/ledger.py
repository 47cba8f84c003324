"""Writes ledger rows, and with them the totals that they count in."""

from datetime import datetime
from typing import Any

from budgets.models import Entry, Share, Turn
from budgets.rules.amounts import add_to
from budgets.rules.costs import Cost
from budgets.store.transaction import Place, Transaction


def post(
    tx: Transaction, place: Place, at: datetime, cost: Cost, source: str, **columns: Any
) -> Entry:
    """Add a row that counts in the windows of `at`."""
    amounts = cost.amounts
    entry = Entry(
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
        **columns,
    )
    tx.entries.append(entry)
    for total in tx.totals_to_change(place, at, cost.model):
        add_to(total.spent, amounts)
    key, day = share_key(tx, place, at, cost.model), tx.calendar.at(at).day.start
    share = tx.shares.get(key) or Share(key, day, place.role, place.scenario, cost.model, {})
    add_to(tx.shares.save(share).spent, amounts)
    return entry


def expiry_estimate(tx: Transaction, turn: Turn) -> int | None:
    """The id of the row that charged a turn for running out of time, if it stands."""
    if turn.state != Turn.State.EXPIRED or not turn.cost:
        return None
    # The row may be of this very transaction, and gets its id when it is written.
    tx.flush()
    rows = Entry.objects.filter(at=turn.at, turn=turn.id, source=Entry.Source.EXPIRY)
    return rows.values_list("id", flat=True).first()


def want_rows(tx: Transaction, place: Place, at: datetime, model: str) -> None:
    """Have the rows that `post` will touch loaded with the rest of the batch."""
    tx.totals.want(*tx.total_keys(place, at, model), *tx.total_keys(place, tx.now))
    tx.shares.want(share_key(tx, place, at, model))
    tx.runs.want(place.run)


def share_key(tx: Transaction, place: Place, at: datetime, model: str) -> str:
    return "\n".join((tx.calendar.at(at).day.key, place.role, place.scenario, model))
