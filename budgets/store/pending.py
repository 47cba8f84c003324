"""Adds committed spend to the totals that reports read.

A commit only notes its spend in one pending row. So a label or a model with no limit costs the
turn nothing, and a total that many turns share is written once for all of them.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from budgets.models import DailySpend, Label, PendingSpend
from budgets.models.ledger import FOREVER
from budgets.rules.amounts import add_to
from budgets.rules.labels import Labels, set_id
from budgets.store import bulk_sql, gains
from budgets.store.calendar import Calendar, Periods
from budgets.store.gains import DailyGain, TotalsGain
from budgets.store.rollups import LABEL_NAMES, Spend, named_by, spend_key, spends_in

# Pending rows. Other callers get the lock between batches.
BATCH = 200
# A batch also ends at the row that brings it to this many spends that cannot be merged. The work
# grows with these: every admission waits for it, and PostgreSQL ends a transaction that is silent
# for a few seconds. But batches take turns with the writer's commits, so one must take more than a
# commit can bring, or the backlog would grow.
BATCH_SPENDS = 500
# A whole batch takes several megabytes once it is decoded, and far less once it is merged.
LOADED_AT_ONCE = 25

PeriodKeys = tuple[str, ...]


@dataclass
class Batch:
    """What the oldest pending rows come to. Read it and add it up under one lock."""

    by_periods: dict[PeriodKeys, list[TotalsGain]]
    days: list[DailyGain]
    label_sets: dict[str, Labels]
    last_id: int
    has_more: bool

    @property
    def subjects(self) -> list[tuple[str, str]]:
        return [(gain.scope, gain.name) for some in self.by_periods.values() for gain in some]

    def add_up(self) -> None:
        for periods, some in self.by_periods.items():
            gains.add_to_totals(periods, some)
        self._store_labels()
        gains.add_to_days(self.days)
        PendingSpend.objects.filter(id__lte=self.last_id).delete()

    def _store_labels(self) -> None:
        """Those of daily spend that has begun are there already."""
        keys = [day.key for day in self.days]
        begun = {key for [key] in bulk_sql.load_values(DailySpend, ("key",), "key", keys)}
        new_sets = dict.fromkeys(day.label_set for day in self.days if day.key not in begun)
        labels = [
            Label(Label.key_of(label_set, name), label_set, name, value)
            for label_set in new_sets
            for name, value in self.label_sets[label_set].items()
        ]
        bulk_sql.store(labels)


def next_batch(calendar: Calendar) -> Batch | None:
    ids = list(PendingSpend.objects.order_by("id").values_list("id", flat=True)[:BATCH])
    if not ids:
        return None
    spends, last_id = _merged_spends(ids, calendar)
    has_more = last_id < ids[-1] or len(ids) == BATCH
    days, label_sets = _daily_gains(spends, calendar)
    return Batch(_totals_gains(spends, calendar), days, label_sets, last_id, has_more)


def _merged_spends(ids: list[int], calendar: Calendar) -> tuple[list[Spend], int]:
    """The spends of as many of these rows as make a batch, and the id of the last of those."""
    merged: dict[tuple[Any, ...], Spend] = {}
    for row in _pending_rows(ids):
        for spend in spends_in(row):
            same = merged.setdefault(spend_key(spend, calendar.at(spend.last_at)), spend)
            if same is not spend:
                same.first_at = min(same.first_at, spend.first_at)
                same.add(spend.last_at, spend.amounts, spend.usage)
        if len(merged) >= BATCH_SPENDS:
            return list(merged.values()), row.id
    return list(merged.values()), ids[-1]


def _pending_rows(ids: list[int]) -> Iterator[PendingSpend]:
    """In order of id, because a batch that ends early deletes every row up to its last."""
    for start in range(0, len(ids), LOADED_AT_ONCE):
        rows = bulk_sql.load(PendingSpend, "id", ids[start : start + LOADED_AT_ONCE])
        yield from sorted(rows, key=lambda row: row.id)


def _totals_gains(spends: list[Spend], calendar: Calendar) -> dict[PeriodKeys, list[TotalsGain]]:
    """For the totals of `total_keys`, and for one of the name of each label.

    Spends are summed by subject first, since those of many customers share most of their totals.
    """
    grouped: defaultdict[PeriodKeys, defaultdict[tuple[str, str], list[Spend]]]
    grouped = defaultdict(lambda: defaultdict(list))
    for spend in spends:
        at = calendar.at(spend.last_at)
        periods: PeriodKeys = (at.day.key, at.week.key, at.month.key) if spend.amounts else ()
        for subject in (("brain", ""), *named_by(spend)):
            grouped[periods][subject].append(spend)
        if spend.run:
            grouped[periods[:2]]["run", spend.run].append(spend)
        for name in spend.labels:
            grouped[()][LABEL_NAMES, name].append(spend)
    return {
        (*periods, FOREVER): [_totals_gain(*subject, some) for subject, some in by_subject.items()]
        for periods, by_subject in grouped.items()
    }


def _totals_gain(scope: str, name: str, spends: list[Spend]) -> TotalsGain:
    first_at, last_at = min([s.first_at for s in spends]), max([s.last_at for s in spends])
    amounts = {} if scope == LABEL_NAMES else _sum_of([spend.amounts for spend in spends])
    return TotalsGain(scope, name, first_at, last_at, amounts)


def _daily_gains(
    spends: list[Spend], calendar: Calendar
) -> tuple[list[DailyGain], dict[str, Labels]]:
    """With the labels of each of their sets. The spends of several runs can share a row."""
    grouped: defaultdict[tuple[str, datetime, str, str, str], list[Spend]] = defaultdict(list)
    label_sets = {}
    for spend in spends:
        if spend.amounts or spend.usage:
            periods, label_set = calendar.at(spend.last_at), set_id(spend.labels)
            whose = spend.role, spend.scenario, label_set
            grouped[_daily_key(periods, whose), _latest_start(periods), *whose].append(spend)
            label_sets[label_set] = spend.labels
    days = [
        DailyGain(*row, _sum_of([s.usage for s in some]), _sum_of([s.amounts for s in some]))
        for row, some in grouped.items()
    ]
    return days, label_sets


def _sum_of(parts: list[dict[str, int]]) -> dict[str, int]:
    whole: dict[str, int] = {}
    for part in parts:
        add_to(whole, part)
    return whole


def _daily_key(periods: Periods, whose: tuple[str, str, str]) -> str:
    key = "\n".join((periods.day.key, *whose))
    start = _latest_start(periods)
    return key if start == periods.day.start else f"{key}\n{start:%Y%m%dT%H%M}"


def _latest_start(periods: Periods) -> datetime:
    """After a change of zone, a week or month can begin within a day, and parts its spend."""
    return max(periods.day.start, periods.week.start, periods.month.start)
