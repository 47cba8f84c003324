"""The units that callers make up. Each key may bring a share of new ones, for all to use."""

from collections.abc import Iterable, Mapping

from msgspec.structs import replace

from budgets.models import Key, Unit
from budgets.rules.amounts import show
from budgets.rules.costs import Cost
from budgets.rules.errors import Invalid
from budgets.rules.names import MAX_NOTE
from budgets.store.transaction import Transaction

# Every unit makes rows in the totals and series in the metrics.
MAX_UNITS = 64


def check_units(
    tx: Transaction, amounts: Mapping[str, int], field: str, key: Key | None = None
) -> None:
    if excess := _past_the_share(tx, key, amounts):
        raise Invalid(no_room_for(excess), field=field)


def note_units(tx: Transaction, key: Key | None, units: Iterable[str]) -> None:
    """Count those of the units that are new against the key's share."""
    if new := set(units) - tx.rules.units:
        Unit.objects.bulk_create((Unit(name=name, key=key) for name in new), ignore_conflicts=True)
        tx.rules_changed()


def within_the_share(tx: Transaction, key: Key | None, cost: Cost) -> Cost:
    """What can be booked of a cost. Spend is never rejected, so the row's note keeps the rest."""
    if excess := _past_the_share(tx, key, cost.units):
        left_out = ", ".join(show(cost.units[unit], unit) for unit in excess)
        note = f"{cost.note} Left out, as units past the key's share: {left_out}.".strip()
        kept = {unit: amount for unit, amount in cost.units.items() if unit not in excess}
        cost = replace(cost, units=kept, note=note[:MAX_NOTE])
    note_units(tx, key, cost.units)
    return cost


def no_room_for(units: Iterable[str]) -> str:
    named = ", ".join(f'"{unit}"' for unit in units)
    return (
        f"There is no room for {named}: this key has made up {MAX_UNITS} units, which is the most"
    )


def _past_the_share(tx: Transaction, key: Key | None, units: Iterable[str]) -> list[str]:
    new = sorted(set(units) - tx.rules.units)
    if not new:
        return []
    return new[max(MAX_UNITS - Unit.objects.filter(key=key).count(), 0) :]
