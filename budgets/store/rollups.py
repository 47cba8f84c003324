"""Says which totals some work counts in, and what a commit notes of its spend."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any, Protocol

from msgspec import Struct, convert

from budgets.models import PendingSpend, Total
from budgets.models.ledger import FOREVER
from budgets.rules.amounts import Amounts, add_to
from budgets.rules.labels import Labels
from budgets.rules.models import MODEL, covers
from budgets.store import bulk_sql
from budgets.store.bulk_sql import Rows
from budgets.store.calendar import Periods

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
    for scope, name in named_by(place):
        keys += [Total.key_of(period, scope, name) for period in periods]
    return keys


def named_by(place: Place) -> list[tuple[str, str]]:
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
