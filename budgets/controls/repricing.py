"""Corrects a model's estimated rows once its price is known, from a rate or a newer list."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from django.db.models import Exists, OuterRef, Q, QuerySet

from budgets.accounting import guesses, warnings
from budgets.controls import corrections
from budgets.models import Entry, Event
from budgets.rules.actors import Actor
from budgets.rules.amounts import show, to_text
from budgets.rules.rates import undated
from budgets.runs.resuming import review
from budgets.store.transaction import Transaction, locked, read

# The lock is given up between batches, so that agents' calls go on.
BATCH_ROWS = 100
MOST_ROWS = 5000
NOTE = "Priced again, because the model's price is known."


class Repriced(NamedTuple):
    entry: Entry
    price: int


@dataclass
class Summary:
    rows: int = 0
    before: int = 0
    after: int = 0
    # Rows from an earlier release, which kept no cache counts or fees.
    rows_with_only_totals: int = 0

    def add(self, rows: list[Repriced]) -> None:
        self.rows += len(rows)
        self.before += sum(row.entry.usd_list for row in rows)
        self.after += sum(row.price for row in rows)
        self.rows_with_only_totals += sum(not row.entry.usage for row in rows)


def is_offered(model: str) -> bool:
    return next(_repriced(model), None) is not None


def preview(model: str) -> Summary:
    """What `correct` would do."""
    summary = Summary()
    summary.add(list(islice(_repriced(model), MOST_ROWS)))
    return summary


def correct(actor: Actor, model: str) -> Summary:
    """Correct up to MOST_ROWS, newest first, since those are the ones that budgets still count."""
    summary, rows = Summary(), islice(_repriced(model), MOST_ROWS)
    while batch := list(islice(rows, BATCH_ROWS)):
        with locked() as tx:
            # Another owner may have corrected some of them since they were read.
            still_open = _uncorrected().filter(id__in=[row.entry.id for row in batch])
            ids = set(still_open.values_list("id", flat=True))
            if batch := [row for row in batch if row.entry.id in ids]:
                _correct_batch(tx, actor, model, batch)
        summary.add(batch)
    return summary


def _correct_batch(tx: Transaction, actor: Actor, model: str, batch: list[Repriced]) -> None:
    for entry, price in batch:
        # A guess that was right gets a correction of $0, which records that it is settled.
        corrections.post_difference(tx, entry, price - entry.usd_list, NOTE)
    done = Summary()
    done.add(batch)
    figures = f"from {show(done.before, exact=True)} to {show(done.after, exact=True)}"
    rows = "1 estimated row" if done.rows == 1 else f"{done.rows} estimated rows"
    data = {
        "model": model,
        "entries": [row.entry.id for row in batch],
        "before": to_text(done.before),
        "after": to_text(done.after),
    }
    tx.emit(Event.Type.LEDGER_REPRICED, f"Corrected {rows} of {model} {figures}.", data, actor)
    for entry, price in batch:
        if price > entry.usd_list:
            warnings.after_spend(tx, entry)
    review(tx, "the ledger was corrected")


def _repriced(model: str) -> Iterator[Repriced]:
    """The model's rows that can be corrected, under its own name or a dated one."""
    tx = read()
    can_be_priced = ~Q(usage={}) | ~(Q(guessed_model="") | Q(input_tokens=0, output_tokens=0))
    named = Q(guessed_model__startswith=model) | Q(guessed_model="", model__startswith=model)
    rest = rows = _uncorrected().filter(named, can_be_priced).order_by("-at", "-id")
    while chunk := list(rest[:BATCH_ROWS]):
        for entry in chunk:
            name = entry.guessed_model or entry.model
            if model in (name, undated(name)) and (cost := guesses.known_cost(tx, entry)):
                yield Repriced(entry, cost.price)
        last = chunk[-1]
        rest = rows.filter(Q(at__lt=last.at) | Q(id__lt=last.id), at__lte=last.at)


def _uncorrected() -> QuerySet[Entry]:
    its_corrections = Entry.objects.filter(corrects=OuterRef("id"))
    return Entry.objects.filter(~Exists(its_corrections), estimate=True)
