"""What a turn needs, and where the budgets that it touches stand."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from budgets.models import Total, Turn
from budgets.rules.amounts import Amounts
from budgets.rules.errors import Rejected
from budgets.rules.limits import Budget, Limit, Tiered, subject
from budgets.rules.verdict import Standing, Verdict
from budgets.rules.windows import RUN_WINDOWS
from budgets.store.transaction import Book, Place


@dataclass(frozen=True, slots=True)
class Need:
    role: str
    scenario: str = ""
    run: str = ""
    amounts: Amounts = field(default_factory=dict)
    ancestors: list[str] = field(default_factory=list)

    def as_json(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__slots__}


def total_key(book: Book, budget: Budget) -> str:
    scope, name = ("run", budget.run) if budget.run else (budget.scope, budget.name)
    return Total.key_of(book.periods.key(budget.window), scope, name)


def standing_of(book: Book, budget: Budget) -> Standing | None:
    """Where a budget stands in its current period. None if it has no limit."""
    limits = dict(limits_of(book, budget.scope, budget.name, budget.run))
    return _standing(book, budget, limits[budget]) if budget in limits else None


def limited(book: Book, budget: Budget) -> Standing:
    """The standing of a budget that is to be raised. A run's scenario may be left out."""
    if budget.run:
        run = book.runs.get(budget.run)
        if run is None or budget.name not in ("", run.scenario):
            where = f' in scenario "{budget.name}"' if budget.name else ""
            raise Rejected("not_found", f'There is no run "{budget.run}"{where}.', field="run")
        if run.has_ended:
            raise Rejected("run_ended", f'Run "{run.id}" has ended as {run.state}.', field="run")
        budget = budget._replace(name=run.scenario)
    if standing := standing_of(book, budget):
        return standing
    raise Rejected("not_found", f"There is nothing to raise: {budget} has no limit.")


def standings_in(book: Book, scope: str, name: str, run: str = "") -> list[Standing]:
    """The budgets with a limit of the brain, a role or a scenario, or else of one run."""
    return [_standing(book, *pair) for pair in limits_of(book, scope, name, run)]


def standings_at(book: Book, place: Place) -> list[Standing]:
    """Every budget with a limit that some work counts in, the brain's first."""
    found = standings_in(book, "brain", "")
    if place.role:
        found += standings_in(book, "role", place.role)
    if place.scenario:
        found += standings_in(book, "scenario", place.scenario)
    if place.run:
        found += standings_in(book, "scenario", place.scenario, place.run)
    return found


def standings_for(book: Book, need: Need) -> list[Standing]:
    standings = standings_at(book, need)
    for standing in standings:
        standing.asked = need.amounts.get(standing.budget.unit, 0)
    for ancestor in book.turns.get_all(need.ancestors):
        if ancestor.state == Turn.State.OPEN and ancestor.reserve:
            keys = book.total_keys(ancestor, ancestor.at)
            for standing in standings:
                if standing.total_key in keys:
                    standing.held += ancestor.reserve.get(standing.budget.unit, 0)
    return standings


def refusing(book: Book, need: Need) -> list[Standing]:
    return [s for s in standings_for(book, need) if s.verdict is Verdict.REFUSED]


def frozen_subjects(book: Book, place: Place) -> list[str]:
    scopes = (("brain", ""), ("role", place.role), ("scenario", place.scenario))
    return [subject(*scope) for scope in scopes if scope in book.rules.frozen]


def limits_of(book: Book, scope: str, name: str, run: str = "") -> Iterator[tuple[Budget, Tiered]]:
    limits = book.config.limits_of(scope, name)
    if run and (found := book.runs.get(run)) and found.cap is not None:
        budget = Budget(scope, name, "run", "usd", run)
        capped = _capped(book, budget, found.cap, limits.get(("run", "usd")))
        limits = {**limits, ("run", "usd"): capped}
    for (window, unit), tiered in limits.items():
        if (window in RUN_WINDOWS) == bool(run):
            yield Budget(scope, name, window, unit, run), tiered


def left_out_mark(unit: str, limit: Limit) -> str:
    return f"before:{unit}:{limit.since}"


def _capped(book: Book, budget: Budget, cap: int, configured: Tiered | None) -> Tiered:
    if configured is None:
        return Tiered(Limit(cap), "cap")
    # Hard either way: otherwise lowering a soft limit to just under the cap would loosen the run.
    limit = replace(configured.limit, ceiling="hard")
    left_out = book.total(total_key(book, budget)).marks.get(left_out_mark("usd", limit), 0)
    if (limit.amount or 0) + left_out < cap:
        return Tiered(limit, configured.tier)
    return Tiered(replace(limit, amount=cap, counts="window", since=""), "cap")


def _standing(book: Book, budget: Budget, tiered: Tiered) -> Standing:
    limit, unit = tiered.limit, budget.unit
    total = book.total(total_key(book, budget))
    spent = total.spent.get(unit, 0)
    if limit.since:
        spent = max(spent - total.marks.get(left_out_mark(unit, limit), 0), 0)
    return Standing(
        budget,
        limit,
        tiered.tier,
        configured=limit.amount or 0,
        raised=total.raised.get(unit, 0),
        spent=spent,
        reserved=total.reserved.get(unit, 0),
        period=total.period,
        resets_at=book.periods.end(budget.window),
        total_key=total.key,
    )
