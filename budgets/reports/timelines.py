"""How a budget's spend grew over its window, and what earlier windows came to."""

from bisect import bisect_right
from datetime import datetime, timedelta
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from django.db.models import Case, Count, FloatField, IntegerField, QuerySet, Sum, When
from django.db.models.fields.json import KeyTextTransform
from django.db.models.functions import Cast

from budgets.models import Entry, Period, Raise, Total, Turn
from budgets.reports import whose
from budgets.reports.forecasts import DAY, key_in, roughly, spent_during
from budgets.rules.amounts import COUNTED_UNITS, DOLLAR_UNITS, ONE
from budgets.rules.limits import Budget
from budgets.rules.windows import FOLLOWS, span_at
from budgets.store.transaction import Transaction

HOUR = timedelta(hours=1)
# How many windows back a budget's page and a dry run look.
PAST = {"day": 30, "week": 12, "month": 12}
RUN_SLICES = 20
TOTAL_DAYS_BACK, TOTAL_DAYS_AHEAD = 30, 7
# Totals are kept by the day. Finer slices come from the ledger, so the rows read are bounded.
MOST_ROWS = 15_000


class Timeline(NamedTuple):
    # The times between its slices, from the first one's start to the last one's end.
    edges: list[datetime]
    # The spend so far at each edge that has passed, and lastly now.
    spent: list[int]
    # Before this, there were too many rows to read, and the spend is spread evenly.
    averaged_until: datetime | None = None


def timeline(tx: Transaction, budget: Budget, spent: int) -> Timeline:
    """It is worked backwards from `spent`, so it ends there even if old rows are pruned."""
    edges = _edges(tx, budget)
    starts = [edge for edge in edges[:-1] if edge <= tx.now]
    if budget.window == "run" or FOLLOWS[budget.window] == "day":
        amounts, unread = _from_ledger(budget, starts)
    else:
        amounts, unread = _from_totals(tx, budget, starts), 0
    points = [spent]
    for amount in reversed(amounts[unread:]):
        points.insert(0, points[0] - amount)
    points[:0] = [roughly(points[0] * place / unread, budget.unit) for place in range(unread)]
    averaged_until = min(edges[unread], tx.now) if unread else None
    return Timeline(edges, [max(point, 0) for point in points], averaged_until)


def midnights(start: datetime, end: datetime, zone: ZoneInfo) -> list[datetime]:
    """The edges of the days from `start` to `end`."""
    edges = [start]
    while edges[-1] < end:
        edges.append(min(span_at("day", edges[-1], zone).end, end))
    return edges


def past_windows(tx: Transaction, budget: Budget) -> list[tuple[Period, Total]]:
    """Oldest first, and ending with the present one."""
    window = FOLLOWS[budget.window]
    if budget.run or window not in PAST:
        return []
    past = Period.objects.filter(window=window, start__lte=tx.now).order_by("-start")
    periods = list(past[: PAST[window]])[::-1]
    tx.totals.want(*(key_in(budget, period.key) for period in periods))
    return [(period, tx.total(key_in(budget, period.key))) for period in periods]


def raises_in(budget: Budget, periods: list[Period]) -> list[int]:
    """By how much the budget was raised in each period."""
    keys = [period.key for period in periods]
    raised = dict.fromkeys(keys, 0)
    granted = Raise.objects.filter(**budget._asdict(), period__in=keys, undone_at=None)
    for period, amount in granted.values_list("period", "amount"):
        raised[period] += amount
    return list(raised.values())


def recent_totals(tx: Transaction, budget: Budget) -> list[Total]:
    """Idle windows are not stored, so the past ones can reach further back than `PAST` says."""
    span = DAY * {"day": 1, "week": 7, "month": 30.5}[budget.window] * PAST[budget.window]
    return [total for period, total in past_windows(tx, budget) if period.end > tx.now - span]


def _edges(tx: Transaction, budget: Budget) -> list[datetime]:
    period, zone = tx.periods.of(budget.window), tx.calendar.zone
    if period and period.window == "day":
        hours = round((period.end - period.start) / HOUR)
        return [*(period.start + HOUR * hour for hour in range(hours)), period.end]
    if period:
        return midnights(period.start, period.end, zone)
    if run := tx.runs.get(budget.run):
        start = min(run.created_at, tx.now)
        length = max((run.changed_at if run.has_ended else tx.now) - start, HOUR / 60)
        return [start + length * (place / RUN_SLICES) for place in range(RUN_SLICES + 1)]
    first, last = (tx.now + DAY * days for days in (-TOTAL_DAYS_BACK, TOTAL_DAYS_AHEAD))
    return midnights(span_at("day", first, zone).start, span_at("day", last, zone).end, zone)


def _from_totals(tx: Transaction, budget: Budget, starts: list[datetime]) -> list[int]:
    days = list(Period.objects.filter(window="day", start__gte=starts[0], start__lte=tx.now))
    tx.totals.want(*(key_in(budget, day.key) for day in days))
    amounts = [0] * len(starts)
    for day in days:
        amounts[bisect_right(starts, day.start) - 1] += spent_during(tx, budget, day.key)
    return amounts


def _from_ledger(budget: Budget, starts: list[datetime]) -> tuple[list[int], int]:
    """Each slice's spend, and how many of the first slices could not be read."""
    is_counted = budget.unit in COUNTED_UNITS
    own = whose.turns_of(budget) if is_counted else whose.entries_of(budget)
    rows: QuerySet[Any] = Turn.objects.all() if is_counted else Entry.objects.all()
    # Turns are not indexed by role or scenario, so everyone's count toward the bound.
    scanned = rows if is_counted and not budget.run else rows.filter(own)
    times = scanned.filter(at__gte=starts[0]).order_by("-at").values_list("at", flat=True)
    unread = sum(bisect_right(starts, at) for at in times[MOST_ROWS : MOST_ROWS + 1])
    if unread == len(starts):
        return [0] * unread, unread
    last = len(starts) - 1
    earlier = (When(at__lt=starts[place + 1], then=place) for place in range(unread, last))
    rows = rows.filter(own, at__gte=starts[unread])
    slices = rows.annotate(slice=Case(*earlier, default=last, output_field=IntegerField()))
    sums = dict(slices.values_list("slice").annotate(amount=_sum_of(budget.unit)))
    return [int(sums.get(place) or 0) for place in range(len(starts))], unread


def _sum_of(unit: str) -> Any:
    if unit in COUNTED_UNITS:
        return Count("opens_attempt" if unit == "attempts" else "at") * ONE
    column = unit if unit in DOLLAR_UNITS else KeyTextTransform(unit, "units")
    return Sum(Cast(column, FloatField()))
