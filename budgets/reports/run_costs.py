"""What a scenario's recent runs cost, and the cap that would suit them."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from math import ceil
from typing import NamedTuple

from budgets.models import Run, Total
from budgets.models.ledger import FOREVER
from budgets.rules.amounts import Amounts, largest, rounded_up
from budgets.store.transaction import Transaction

RECENT_RUNS = 300
LEAST_RUNS = 10
HEADROOM_PERCENT = 25
# Some callers never end their runs.
TAKEN_AS_ENDED = timedelta(days=1)


class RunCost(NamedTuple):
    id: str
    state: str
    created_at: datetime
    spent: Amounts


@dataclass(frozen=True)
class Spread:
    """The costs of some runs, lowest first."""

    costs: list[int]

    def percentile(self, percent: int) -> int:
        """The lowest cost that this many in a hundred stay within."""
        return self.costs[ceil(len(self.costs) * percent / 100) - 1] if self.costs else 0

    def reaching(self, cap: int) -> int:
        return sum(cost >= cap for cost in self.costs)

    @property
    def suggested_cap(self) -> int | None:
        """Rounded up to two figures. None if there is too little to go by."""
        if len(self.costs) < LEAST_RUNS or self.percentile(95) <= 0:
            return None
        cap = -(-self.percentile(95) * (100 + HEADROOM_PERCENT) // 100)
        return min(rounded_up(cap), largest("usd"))


def recent(tx: Transaction, scenario: str) -> list[RunCost]:
    """Of its latest runs, those that did some work and have ended."""
    latest = Run.objects.filter(scenario=scenario).order_by("-created_at")
    runs = [
        (id, state, created_at)
        for id, state, created_at in latest.values_list("id", "state", "created_at")[:RECENT_RUNS]
        if state not in Run.UNFINISHED
        or (state == Run.State.RUNNING and tx.now - created_at > TAKEN_AS_ENDED)
    ]
    totals = tx.totals.get_all(Total.key_of(FOREVER, "run", run[0]) for run in runs)
    spent = {total.name: total.spent for total in totals if total.spent}
    return [RunCost(*run, spent[run[0]]) for run in runs if run[0] in spent]
