"""A warning about a limit in a unit that nobody reports, which may be a slip."""

from difflib import get_close_matches

from budgets.models import Total
from budgets.models.ledger import FOREVER
from budgets.rules.amounts import COUNTED_UNITS, DOLLAR_UNITS
from budgets.rules.wording import UNITS
from budgets.store.transaction import Transaction

_WORDS_FOR_USD = ("dollars", "us_dollars", "money", "cost", "spend")


def reported_units(tx: Transaction) -> set[str]:
    """Those that the server counts by itself, and those that some caller has reported."""
    reported = tx.total(Total.key_of(FOREVER, "brain", "")).spent
    return {*DOLLAR_UNITS, *COUNTED_UNITS, *reported}


def unit_warning(unit: str, reported: set[str]) -> str:
    """Empty if a limit in this unit can stop anything."""
    if unit in reported:
        return ""
    warning = f'Nobody has reported "{unit}" yet, so this limit stops nothing until a caller does.'
    if unit == "tokens":
        return f"{warning} Every call through the gateway will."
    known = {name: name for name in {*reported, *UNITS} - {unit}}
    meanings = known | dict.fromkeys(_WORDS_FOR_USD, "usd")
    if likely := get_close_matches(unit, meanings, n=1, cutoff=0.75):
        return f'{warning} Did you mean "{meanings[likely[0]]}"?'
    return warning
