"""Every budget with a limit, fullest first. Thousands are ranked without loading them as models."""

from collections.abc import Iterator
from dataclasses import dataclass
from operator import itemgetter
from typing import Any, NamedTuple

from django.db.models import TextField
from django.db.models.functions import Cast
from pydantic_core import from_json

from budgets.accounting.balances import balance_of, left_out_mark, total_key
from budgets.models import Run, Total
from budgets.reports import status
from budgets.rules.limits import SCOPES, Budget, Limit
from budgets.rules.verdict import Balance
from budgets.rules.windows import RUN_WINDOWS, SHARED_WINDOWS
from budgets.store.transaction import Transaction

RUNS_PER_STATE = 50

# How full it is, then the fields of a budget.
Ranked = tuple[float, str, str, str, str, str]

_NOTHING = ("{}",) * 4


@dataclass(frozen=True)
class Search:
    text: str = ""
    scope: str = ""
    window: str = ""
    # "near" for those at or past their warning, or "raised".
    only: str = ""

    def wants(self, limit: Limit, effective: int, spent: int, raised: int) -> bool:
        if self.only == "near":
            return spent >= effective * limit.warn_at
        return self.only != "raised" or raised > 0


class Ranking(NamedTuple):
    ranked: list[Ranked]
    has_more_runs: bool


def fullest(tx: Transaction, search: Search) -> Ranking:
    runs, has_more_runs = _runs(tx, search)
    ranked = [r for scope in SCOPES if search.scope in ("", scope) for r in _of(tx, scope, search)]
    ranked += (
        (_fullness(s.spent + s.reserved, s.effective), *s.budget)
        for s in status.balances(tx, runs)
        if search.window in ("", s.budget.window)
        and search.wants(s.limit, s.effective, s.spent, s.raised)
    )
    ranked.sort(key=itemgetter(0), reverse=True)
    return Ranking(ranked, has_more_runs)


def balances(tx: Transaction, ranked: list[Ranked]) -> list[Balance]:
    budgets = [Budget(*row[1:]) for row in ranked]
    tx.totals.want(*(total_key(tx, budget) for budget in budgets))
    return [balance for budget in budgets if (balance := balance_of(tx, budget))]


def _fullness(taken: int, limit: int) -> float:
    return taken / limit if limit else float("inf")


def _of(tx: Transaction, scope: str, search: Search) -> Iterator[Ranked]:
    limited = {slot.window for slot in tx.config.limits if slot.scope == scope}
    windows = [w for w in SHARED_WINDOWS if w in limited and search.window in ("", w)]
    if not windows:
        return
    sums = {window: _sums(tx.periods.key(window), scope) for window in windows}
    wanted = search.text.casefold()
    for name in [""] if scope == "brain" else status.names(tx, scope):
        if wanted in (name or scope).casefold():
            for (window, unit), (limit, _) in tx.config.limits_of(scope, name).items():
                if window in sums:
                    spent, reserved, raised = _read(sums[window].get(name, _NOTHING), unit, limit)
                    effective = (limit.amount or 0) + raised
                    if not search.only or search.wants(limit, effective, spent, raised):
                        yield _fullness(spent + reserved, effective), scope, name, window, unit, ""


def _sums(period: str, scope: str) -> dict[str, tuple[Any, ...]]:
    """As JSON text, of which little is ever parsed."""
    columns = (Cast(column, TextField()) for column in ("spent", "reserved", "raised", "marks"))
    rows = Total.objects.filter(period=period, scope=scope).values_list("name", *columns)
    return {row[0]: row[1:] for row in rows}


def _read(columns: tuple[Any, ...], unit: str, limit: Limit) -> tuple[int, int, int]:
    spent, reserved, raised, marks = columns
    left_out = from_json(marks).get(left_out_mark(unit, limit), 0) if limit.since else 0
    return (
        max(from_json(spent).get(unit, 0) - left_out, 0),
        0 if reserved == "{}" else from_json(reserved).get(unit, 0),
        0 if raised == "{}" else from_json(raised).get(unit, 0),
    )


def _runs(tx: Transaction, search: Search) -> tuple[list[status.Subject], bool]:
    """The newest active runs, of which there can be any number."""
    if search.scope not in ("", "run") or search.window not in ("", *RUN_WINDOWS):
        return [], False
    active = Run.objects.filter(Run.active(tx.now))
    by_state = [
        list(newest.values_list("scenario", "id")[: RUNS_PER_STATE + 1])
        for newest in (active.filter(state=s).order_by("-created_at") for s in Run.UNFINISHED)
    ]
    runs = {pair for pairs in by_state for pair in pairs[:RUNS_PER_STATE]}
    if search.text:
        runs.update(Run.objects.filter(id=search.text).values_list("scenario", "id"))
    wanted = search.text.casefold()
    found = [("scenario", *pair) for pair in sorted(runs) if wanted in "\n".join(pair).casefold()]
    return found, any(len(pairs) > RUNS_PER_STATE for pairs in by_state)
