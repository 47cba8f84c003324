"""Writes ledger rows, and with them the totals that they count in."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from budgets.models import Entry, Share, Total
from budgets.models.ledger import FOREVER
from budgets.rules.amounts import DOLLAR_UNITS, add_to
from budgets.rules.costs import Cost
from budgets.rules.errors import Invalid
from budgets.store.transaction import Book, Place

MAX_UNITS = 64


def check_units(book: Book, amounts: Mapping[str, int], field: str) -> None:
    """Every turn reads the brain's totals, which hold every unit, so their number is bounded."""
    brain = book.total(Total.key_of(FOREVER, "brain", ""))
    unseen = amounts.keys() - brain.spent.keys() - set(DOLLAR_UNITS)
    if unseen and len({*brain.spent, *brain.reserved, *unseen}) > MAX_UNITS:
        unseen -= {*brain.reserved, *(slot.unit for slot in book.config.limits)}
        if unseen:
            message = f'"{min(unseen)}" is new, and {MAX_UNITS} units are in use, which is the most'
            raise Invalid(message, field=field)


def post(book: Book, place: Place, at: datetime, cost: Cost, source: str, **columns: Any) -> Entry:
    """Add a row that counts in the windows of `at`."""
    amounts = cost.amounts
    entry = Entry(
        at=at,
        recorded_at=book.now,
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
        **columns,
    )
    book.entries.append(entry)
    for total in book.totals_to_change(place, at, cost.model):
        add_to(total.spent, amounts)
    key, day = share_key(book, place, at, cost.model), book.calendar.at(at).day.start
    share = book.shares.get(key) or Share(key, day, place.role, place.scenario, cost.model, {})
    add_to(book.shares.save(share).spent, amounts)
    return entry


def want_rows(book: Book, place: Place, at: datetime, model: str) -> None:
    """Have the rows that `post` will touch loaded with the rest of the batch."""
    book.totals.want(*book.total_keys(place, at, model), *book.total_keys(place, book.now))
    book.shares.want(share_key(book, place, at, model))
    book.runs.want(place.run)


def share_key(book: Book, place: Place, at: datetime, model: str) -> str:
    return "\n".join((book.calendar.at(at).day.key, place.role, place.scenario, model))
