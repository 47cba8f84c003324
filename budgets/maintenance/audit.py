"""Works every total out again from the rows behind it."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from budgets.models import Entry, Period, Raise, Total, Turn
from budgets.models.ledger import FOREVER
from budgets.rules.amounts import COUNTED_UNITS, DOLLAR_UNITS, ONE, Amounts, add_to, show
from budgets.store.connections import snapshot
from budgets.store.transaction import Transaction, read

Sums = defaultdict[str, Amounts]


class WrongTotal(NamedTuple):
    subject: str
    period: str
    column: str
    unit: str
    stored: int
    counted: int

    def __str__(self) -> str:
        stored, counted = (show(a, self.unit, exact=True) for a in (self.stored, self.counted))
        where = f"{self.subject}, {self.period}, {self.unit}"
        return f"{where}: {self.column} is stored as {stored}, but its rows come to {counted}"


def wrong_totals() -> list[WrongTotal]:
    """It reads one moment of the database, so it can run while turns go on."""
    with snapshot():
        tx = read()
        counted = {"spent": _spent(tx), "reserved": _reserved(tx), "raised": _raised()}
        wrong: list[WrongTotal] = []
        for total in Total.objects.iterator():
            add_to(counted["spent"][total.key], total.pruned)
            for column, sums in counted.items():
                wrong += _compare(tx, total.key, column, getattr(total, column), sums)
        for column, sums in counted.items():
            for key in list(sums):
                wrong += _compare(tx, key, column, {}, sums)
        return wrong


def unreported_units(tx: Transaction) -> list[str]:
    """Units with a limit that no caller has ever reported. Such a limit stops nothing."""
    reported = tx.total(Total.key_of(FOREVER, "brain", "")).spent
    limited = {slot.unit for slot, limit in tx.config.limits.items() if limit.amount}
    return sorted(limited - {*reported, *DOLLAR_UNITS, *COUNTED_UNITS})


def _spent(tx: Transaction) -> Sums:
    sums: Sums = defaultdict(dict)
    place = ("at", "role", "scenario", "run")
    entries = Entry.objects.values_list(*place, "model", *DOLLAR_UNITS, "units", named=True)
    for entry in entries.iterator():
        amounts = {"usd": entry.usd, "usd_list": entry.usd_list, **entry.units}
        for key in tx.total_keys(entry, entry.at, entry.model):
            add_to(sums[key], amounts)
    for turn in Turn.objects.values_list(*place, "opens_attempt", named=True).iterator():
        amounts = {"turns": ONE, "attempts": ONE if turn.opens_attempt else 0}
        for key in tx.total_keys(turn, turn.at):
            add_to(sums[key], amounts)
    return sums


def _reserved(tx: Transaction) -> Sums:
    sums: Sums = defaultdict(dict)
    for turn in Turn.objects.filter(state=Turn.State.OPEN).iterator():
        for key in tx.total_keys(turn, turn.at):
            add_to(sums[key], turn.reserve)
    return sums


def _raised() -> Sums:
    sums: Sums = defaultdict(dict)
    for granted in Raise.objects.filter(undone_at=None).iterator():
        subject = ("run", granted.run) if granted.run else (granted.scope, granted.name)
        add_to(sums[Total.key_of(granted.period, *subject)], {granted.unit: granted.amount})
    return sums


def _compare(
    tx: Transaction, key: str, column: str, stored: Amounts, sums: Sums
) -> Iterator[WrongTotal]:
    counted = sums.pop(key, {})
    period, scope, name = key.split("/", 2)
    for unit in sorted({*stored, *counted}):
        amounts = stored.get(unit, 0), counted.get(unit, 0)
        if amounts[0] != amounts[1]:
            subject = f"{scope} {name}".strip()
            yield WrongTotal(subject, _period_name(tx, period), column, unit, *amounts)


def _period_name(tx: Transaction, key: str) -> str:
    if period := Period.objects.filter(key=key).first():
        return f"{period.window} of {period.start.astimezone(tx.calendar.zone):%Y-%m-%d}"
    return "total"
