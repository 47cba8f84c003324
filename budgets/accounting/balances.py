"""What a turn needs, and where the budgets that it touches stand."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from budgets.models import Total, Turn
from budgets.rules.amounts import Amounts
from budgets.rules.errors import Rejected
from budgets.rules.limits import Budget, Limit, Tiered, subject
from budgets.rules.verdict import Balance, Verdict
from budgets.rules.windows import RUN_WINDOWS
from budgets.store.transaction import Place, Transaction


@dataclass(frozen=True, slots=True)
class Need:
    """Whose work a turn is, and how much it asks for. A card and a paused run keep a copy."""

    role: str
    scenario: str = ""
    run: str = ""
    amounts: Amounts = field(default_factory=dict)
    ancestors: list[str] = field(default_factory=list)
    # As in `Reservation`.
    free_of: list[str] = field(default_factory=list)
    note: str = ""

    def as_json(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__slots__}


def total_key(tx: Transaction, budget: Budget) -> str:
    scope, name = ("run", budget.run) if budget.run else (budget.scope, budget.name)
    return Total.key_of(tx.periods.key(budget.window), scope, name)


def balance_of(tx: Transaction, budget: Budget) -> Balance | None:
    """Where a budget stands in its current period. None if it has no limit."""
    limits = dict(limits_of(tx, budget.scope, budget.name, budget.run))
    return _balance(tx, budget, limits[budget]) if budget in limits else None


def get_raisable_budget(tx: Transaction, budget: Budget) -> Balance:
    """The balance of a budget that is to be raised. A run's scenario may be left out."""
    if budget.run:
        run = tx.runs.get(budget.run)
        if run is None or budget.name not in ("", run.scenario):
            where = f' in scenario "{budget.name}"' if budget.name else ""
            raise Rejected("not_found", f'There is no run "{budget.run}"{where}.', field="run")
        if run.has_ended:
            raise Rejected("run_ended", f'Run "{run.id}" has ended as {run.state}.', field="run")
        budget = budget._replace(name=run.scenario)
    if balance := balance_of(tx, budget):
        return balance
    raise Rejected("not_found", f"There is nothing to raise: {budget} has no limit.")


def balances_in(tx: Transaction, scope: str, name: str, run: str = "") -> list[Balance]:
    """The budgets with a limit of the brain, a role or a scenario, or else of one run."""
    return [_balance(tx, *pair) for pair in limits_of(tx, scope, name, run)]


def balances_at(tx: Transaction, place: Place) -> list[Balance]:
    """Every budget with a limit that some work counts in, the brain's first."""
    found = balances_in(tx, "brain", "")
    if place.role:
        found += balances_in(tx, "role", place.role)
    if place.scenario:
        found += balances_in(tx, "scenario", place.scenario)
    if place.run:
        found += balances_in(tx, "scenario", place.scenario, place.run)
    return found


def balances_for(tx: Transaction, need: Need) -> list[Balance]:
    return weigh(tx, balances_at(tx, need), need)


def weigh(tx: Transaction, balances: list[Balance], need: Need) -> list[Balance]:
    """Note on each balance what the turn asks of it, and what the turn's ancestors hold in it."""
    for balance in balances:
        unit = balance.budget.unit
        balance.asked, balance.held = need.amounts.get(unit, 0), 0
        balance.is_free = unit in need.free_of
    for ancestor in tx.turns.get_all(need.ancestors):
        if ancestor.state == Turn.State.OPEN and ancestor.reserve:
            keys = tx.total_keys(ancestor, ancestor.at)
            for balance in balances:
                if balance.total_key in keys:
                    balance.held += ancestor.reserve.get(balance.budget.unit, 0)
    return balances


def blocking_budgets(tx: Transaction, need: Need) -> list[Balance]:
    return [s for s in balances_for(tx, need) if s.verdict is Verdict.REFUSED]


def frozen_subjects(tx: Transaction, place: Place) -> list[str]:
    scopes = (("brain", ""), ("role", place.role), ("scenario", place.scenario))
    return [subject(*scope) for scope in scopes if scope in tx.rules.frozen]


def limits_of(
    tx: Transaction, scope: str, name: str, run: str = ""
) -> Iterator[tuple[Budget, Tiered]]:
    limits = tx.config.limits_of(scope, name)
    if run and (found := tx.runs.get(run)) and found.cap is not None:
        budget = Budget(scope, name, "run", "usd", run)
        capped = _capped(tx, budget, found.cap, limits.get(("run", "usd")))
        limits = {**limits, ("run", "usd"): capped}
    for (window, unit), tiered in limits.items():
        if (window in RUN_WINDOWS) == bool(run):
            yield Budget(scope, name, window, unit, run), tiered


def left_out_mark(unit: str, limit: Limit) -> str:
    return f"before:{unit}:{limit.since}"


def _capped(tx: Transaction, budget: Budget, cap: int, configured: Tiered | None) -> Tiered:
    if configured is None:
        return Tiered(Limit(cap), "cap")
    # Hard either way: otherwise lowering a soft limit to just under the cap would loosen the run.
    limit = replace(configured.limit, ceiling="hard")
    left_out = tx.total(total_key(tx, budget)).marks.get(left_out_mark("usd", limit), 0)
    if (limit.amount or 0) + left_out < cap:
        return Tiered(limit, configured.tier)
    return Tiered(replace(limit, amount=cap, counts="window", since=""), "cap")


def _balance(tx: Transaction, budget: Budget, tiered: Tiered) -> Balance:
    limit, unit = tiered.limit, budget.unit
    total = tx.total(total_key(tx, budget))
    spent = total.spent.get(unit, 0)
    if limit.since:
        spent = max(spent - total.marks.get(left_out_mark(unit, limit), 0), 0)
    return Balance(
        budget,
        limit,
        tiered.tier,
        configured=limit.amount or 0,
        raised=total.raised.get(unit, 0),
        spent=spent,
        reserved=total.reserved.get(unit, 0),
        period=total.period,
        resets_at=tx.periods.end(budget.window),
        total_key=total.key,
    )
