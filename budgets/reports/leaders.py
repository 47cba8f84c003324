"""The largest spenders of each past period, so that a dry run need not read every name's totals.

They are noted in the marks of the brain's total, and dropped when late spend changes the period.
"""

import heapq
import time
from collections.abc import Collection

from budgets.models import Total
from budgets.models.ledger import LEADERS
from budgets.reports.timelines import PAST, recent_totals
from budgets.rules.limits import Budget, Slot
from budgets.store.transaction import locked, read

MOST = 20

Leaders = list[tuple[int, str]]


def note() -> None:
    """Note them where they are missing. The lock is held for one period at a time."""
    past = read()
    for window in PAST:
        for total in recent_totals(past, Budget("brain", "", window)):
            is_over = total.period != past.periods.key(window)
            if is_over and total.spent and LEADERS not in total.marks:
                with locked() as tx:
                    tx.totals.save(tx.total(total.key)).marks[LEADERS] = {
                        scope: _of(total.period, scope) for scope in ("role", "scenario")
                    }
                time.sleep(0.01)


def reach(brain: Total, default: Slot, amount: int, others: Collection[str]) -> bool | None:
    """Whether any name but `others` spent `amount` in a period. None if its leaders cannot tell."""
    if LEADERS not in brain.marks:
        return None
    leaders: Leaders = brain.marks[LEADERS][default.scope].get(default.unit, [])
    for spent, name in leaders:
        if spent < amount:
            return False
        if name not in others:
            return True
    return False if len(leaders) < MOST else None


def _of(period: str, scope: str) -> dict[str, Leaders]:
    by_unit: dict[str, Leaders] = {}
    totals = Total.objects.filter(period=period, scope=scope)
    for name, spent in totals.values_list("name", "spent"):
        for unit, amount in spent.items():
            by_unit.setdefault(unit, []).append((amount, name))
    return {unit: heapq.nlargest(MOST, spenders) for unit, spenders in by_unit.items()}
