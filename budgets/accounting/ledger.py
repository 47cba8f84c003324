"""Writes ledger rows, and with them the totals that they count in."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from budgets.accounting import warnings
from budgets.models import Entry, Event, Share, Total
from budgets.models.ledger import FOREVER
from budgets.rules.actors import Actor
from budgets.rules.amounts import DOLLAR_UNITS, add_to, show, to_text
from budgets.rules.costs import Cost
from budgets.rules.errors import Invalid, Rejected
from budgets.runs.resuming import review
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


def net_price(entry: Entry) -> int:
    """A row's list price, with the corrections that owners have made to it."""
    corrections = Entry.objects.filter(corrects=entry.id).values_list("usd_list", flat=True)
    return entry.usd_list + sum(corrections)


def correct(book: Book, actor: Actor, entry_id: int, price: int, note: str) -> Entry:
    """Say what a row should have cost. The difference is a new row, in the same windows."""
    entry = Entry.objects.filter(id=entry_id).first()
    if entry is None:
        raise Rejected("not_found", "There is no such ledger row.")
    if entry.source == Entry.Source.CORRECTION:
        raise Rejected("conflict", "That row is a correction. Correct the row that it belongs to.")
    if entry.source == Entry.Source.EXPIRY and (turn := book.turns.get(entry.turn)):
        if turn.state != turn.State.EXPIRED:
            raise Rejected("conflict", "That estimate has been taken back by the turn's report.")
        # A late settlement takes back the estimate as it stands.
        turn.cost = Cost(price, entry.subscription, entry.units).amounts
        book.turns.save(turn)
    was = net_price(entry)
    if price == was:
        raise Invalid(f"The row already comes to {show(was, exact=True)}.")
    cost = Cost(price - was, entry.subscription, {}, entry.provider, entry.model, note=note)
    columns = {"turn": entry.turn, "kind": entry.kind, "corrects": entry.id}
    correction = post(book, entry, entry.at, cost, Entry.Source.CORRECTION, **columns)
    figures = f"from {show(was, exact=True)} to {show(price, exact=True)}"
    data = {"entry": entry.id, "before": to_text(was), "after": to_text(price), "note": note}
    summary = f"Ledger row {entry.id} was corrected {figures}. {note}".strip()
    type = Event.Type.LEDGER_CORRECTED
    book.emit(type, summary, data, actor, scenario=entry.scenario, run=entry.run)
    warnings.after_spend(book, entry)
    review(book, "the ledger was corrected")
    return correction
