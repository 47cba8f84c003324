"""Adds committed spend to the totals that reports read.

A commit only notes its spend in one pending row. So a label or a model with no limit costs the
turn nothing, and a total that many turns share is written once for all of them.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any, Protocol

from msgspec import Struct, convert

from budgets.models import DailySpend, Label, PendingSpend, Total
from budgets.models.ledger import FOREVER
from budgets.rules.amounts import Amounts, add_to
from budgets.rules.labels import Labels, set_id
from budgets.rules.models import MODEL, covers
from budgets.store import bulk_sql
from budgets.store.bulk_sql import Rows
from budgets.store.calendar import Calendar, Periods

# Pending rows. Other callers get the lock between batches.
BATCH = 200
# A batch also ends at the row that brings it to this many spends that cannot be merged. The work
# grows with these: every admission waits for it, and PostgreSQL ends a transaction that is silent
# for a few seconds. But batches take turns with the writer's commits, so one must take more than a
# commit can bring, or the backlog would grow.
BATCH_SPENDS = 500
# A whole batch takes several megabytes once it is decoded, and far less once it is merged.
LOADED_AT_ONCE = 25
# The scope of the totals whose names are the names of the labels in use.
LABEL_NAMES = "label"


class Place(Protocol):
    """Whose work something is."""

    @property
    def role(self) -> Any: ...
    @property
    def scenario(self) -> Any: ...
    @property
    def run(self) -> Any: ...
    @property
    def labels(self) -> Any: ...


class Spend(Struct):
    """What one place spent within one day. With no amounts, it only says that its names exist."""

    role: str
    scenario: str
    run: str
    labels: Labels
    first_at: datetime
    last_at: datetime
    amounts: Amounts = {}
    # By the columns of `DailySpend`: calls, input_tokens and cache_read_tokens.
    usage: dict[str, int] = {}

    def add(self, at: datetime, amounts: Mapping[str, int], usage: Mapping[str, int]) -> None:
        self.first_at, self.last_at = min(self.first_at, at), max(self.last_at, at)
        add_to(self.amounts, amounts)
        add_to(self.usage, usage)


def total_keys(place: Place, periods: Periods) -> list[str]:
    """The totals in which some work counts."""
    keys = keys_in(place, (periods.day.key, periods.week.key, periods.month.key, FOREVER))
    if place.run:
        of_runs = (periods.day.key, periods.week.key, FOREVER)
        keys += [Total.key_of(period, "run", place.run) for period in of_runs]
    return keys


def keys_in(place: Place, periods: Sequence[str]) -> list[str]:
    """The keys of the brain and of the place's role, scenario and labels, in each period."""
    keys = [Total.key_of(period, "brain", "") for period in periods]
    for scope, name in _named_by(place):
        keys += [Total.key_of(period, scope, name) for period in periods]
    return keys


def _named_by(place: Place) -> list[tuple[str, str]]:
    names = ("role", place.role), ("scenario", place.scenario), *place.labels.items()
    return [each for each in names if each[1]]


def covered_keys(key: str, models: Iterable[str]) -> list[str]:
    """The totals that make up a budget's spend. A model's has each of `models` that it covers."""
    period, scope, name = key.split("/", 2)
    if scope != MODEL:
        return [key]
    covered = (Total.key_of(period, scope, model) for model in models if covers(name, model))
    return list({key, *covered})


def models_in(keys: Iterable[str]) -> set[str]:
    """The values of the label `model` among some keys of totals."""
    return {name for _, scope, name in (key.split("/", 2) for key in keys) if scope == MODEL}


def known_models() -> Iterable[str]:
    """Every value that the label `model` has had. They are read only once they are needed."""
    return Total.objects.filter(period=FOREVER, scope=MODEL).values_list("name", flat=True)


def covered_sum(sums: Mapping[str, Amounts], key: str, models: Iterable[str], unit: str) -> int:
    return sum(sums.get(each, {}).get(unit, 0) for each in covered_keys(key, models))


def total_in(totals: Rows[Total], key: str) -> Total:
    """The total with this key. One that has never been written is empty."""
    if total := totals.get(key):
        return total
    period, scope, name = key.split("/", 2)
    return totals.remember(bulk_sql.new(Total, key=key, period=period, scope=scope, name=name))


def spends_in(row: PendingSpend) -> list[Spend]:
    return convert(row.spends, list[Spend])


def roll_up(calendar: Calendar, totals: Rows[Total], first_seen: list[Total]) -> bool:
    """Add the oldest pending rows to the totals, under the lock. Returns whether more may wait.

    The total of all time of each name that is new is put in `first_seen`.
    """
    ids = list(PendingSpend.objects.order_by("id").values_list("id", flat=True)[:BATCH])
    if not ids:
        return False
    spends, last_id = _merged_batch(ids, calendar)
    shares = list(_shares(spends, calendar))
    totals.want(*(key for key, _ in shares))
    for key, spend in shares:
        total = totals.save(total_in(totals, key))
        if total.period == FOREVER and total.first_at is None:
            first_seen.append(total)
        _add(total, spend)
    days, labels = _daily_spend(
        [spend for spend in spends if spend.amounts or spend.usage], calendar
    )
    bulk_sql.store(totals.take_changed(), days, labels)
    PendingSpend.objects.filter(id__lte=last_id).delete()
    return last_id < ids[-1] or len(ids) == BATCH


def _pending_rows(ids: list[int]) -> Iterator[PendingSpend]:
    """In order of id, because a batch that ends early deletes every row up to its last."""
    for start in range(0, len(ids), LOADED_AT_ONCE):
        rows = bulk_sql.load(PendingSpend, "id", ids[start : start + LOADED_AT_ONCE])
        yield from sorted(rows, key=lambda row: row.id)


def spend_key(place: Place, periods: Periods) -> tuple[Any, ...]:
    """Spends with the same key can be added into one."""
    return (
        periods.day.key,
        periods.week.key,
        periods.month.key,
        place.role,
        place.scenario,
        place.run,
        *place.labels.items(),
    )


def _merged_batch(ids: list[int], calendar: Calendar) -> tuple[list[Spend], int]:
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


def _shares(spends: list[Spend], calendar: Calendar) -> Iterator[tuple[str, Spend]]:
    """What each total gains: those of `total_keys`, and one for the name of each label.

    Spends are summed by subject first, since those of many customers share most of their totals.
    """
    by_subject: defaultdict[tuple[tuple[str, ...], str, str], list[Spend]] = defaultdict(list)
    for spend in spends:
        at = calendar.at(spend.last_at)
        periods: tuple[str, ...] = (at.day.key, at.week.key, at.month.key) if spend.amounts else ()
        by_subject[periods, "brain", ""].append(spend)
        for scope, name in _named_by(spend):
            by_subject[periods, scope, name].append(spend)
        if spend.run:
            by_subject[periods[:2], "run", spend.run].append(spend)
        for name in spend.labels:
            by_subject[(), LABEL_NAMES, name].append(spend)
    for (periods, scope, name), some in by_subject.items():
        whole = some[0] if len(some) == 1 else _sum_of(some)
        for period in (*periods, FOREVER):
            yield Total.key_of(period, scope, name), whole


def _sum_of(spends: list[Spend]) -> Spend:
    first_at, last_at = min(s.first_at for s in spends), max(s.last_at for s in spends)
    amounts: Amounts = {}
    for spend in spends:
        for unit, amount in spend.amounts.items():
            amounts[unit] = amounts.get(unit, 0) + amount
    return Spend("", "", "", {}, first_at, last_at, amounts)


def _add(total: Total, spend: Spend) -> None:
    if total.scope != LABEL_NAMES:
        total.add(spend.amounts)
    if total.period == FOREVER:
        total.first_at = min(total.first_at or spend.first_at, spend.first_at)
        total.last_at = max(total.last_at or spend.last_at, spend.last_at)


def _daily_spend(spends: list[Spend], calendar: Calendar) -> tuple[list[DailySpend], list[Label]]:
    days, labels = Rows(DailySpend), {}
    places = [(calendar.at(spend.last_at), set_id(spend.labels), spend) for spend in spends]
    keys = [_daily_key(*place) for place in places]
    days.want(*keys)
    for key, (periods, label_set, spend) in zip(keys, places, strict=True):
        row = days.get(key)
        if row is None:
            whose = {"role": spend.role, "scenario": spend.scenario, "label_set": label_set}
            row = bulk_sql.new(DailySpend, key=key, day=_latest_start(periods), **whose)
            for name, value in spend.labels.items():
                label = Label(Label.key_of(label_set, name), label_set, name, value)
                labels[label.key] = label
        days.save(row).add(spend.amounts)
        for column, count in spend.usage.items():
            setattr(row, column, getattr(row, column) + count)
    return days.take_changed(), list(labels.values())


def _daily_key(periods: Periods, label_set: str, spend: Spend) -> str:
    key = "\n".join((periods.day.key, spend.role, spend.scenario, label_set))
    start = _latest_start(periods)
    return key if start == periods.day.start else f"{key}\n{start:%Y%m%dT%H%M}"


def _latest_start(periods: Periods) -> datetime:
    """After a change of zone, a week or month can begin within a day, and parts its spend."""
    return max(periods.day.start, periods.week.start, periods.month.start)
