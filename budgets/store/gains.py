"""Adds to totals and daily spend inside the database, which spares loading their rows.

With many customers, each turn has five such rows of its own. Every admission waits while they are
written.
"""

from collections.abc import Mapping, Sequence
from datetime import datetime
from functools import cache
from typing import NamedTuple

from django.db import connection

from budgets.models import DailySpend, Total
from budgets.models.ledger import FOREVER
from budgets.rules.amounts import BUILT_IN_UNITS, Amounts
from budgets.store import bulk_sql

_USAGE = ("calls", "input_tokens", "cache_read_tokens")
_BUILT_IN = frozenset(BUILT_IN_UNITS)


class TotalsGain(NamedTuple):
    """What one subject has spent."""

    scope: str
    name: str
    first_at: datetime
    last_at: datetime
    amounts: Amounts


class DailyGain(NamedTuple):
    """What one row of daily spend has to gain."""

    key: str
    day: datetime
    role: str
    scenario: str
    label_set: str
    usage: dict[str, int]
    amounts: Amounts


def add_to_totals(periods: Sequence[str], gains: Sequence[TotalsGain]) -> None:
    """Each gain counts in each of the periods. No two may be of the same subject."""
    rows = [(*where, *_values(amounts, BUILT_IN_UNITS)) for *where, amounts in gains]
    # Sorted, so that the database passes through the index of keys only once.
    bulk_sql.execute(_for_totals(connection.vendor), rows=sorted(rows), periods=periods)
    others = {
        Total.key_of(period, gain.scope, gain.name): gain.amounts
        for gain in gains
        if not _BUILT_IN.issuperset(gain.amounts)
        for period in periods
    }
    _add_other_units(Total, others)


def add_to_days(gains: Sequence[DailyGain]) -> None:
    """No two may have the same key."""
    rows = [
        (*where, *_values(usage, _USAGE), *_values(amounts, BUILT_IN_UNITS))
        for *where, usage, amounts in gains
    ]
    bulk_sql.execute(_for_days(connection.vendor), rows=sorted(rows))
    others = {gain.key: gain.amounts for gain in gains if not _BUILT_IN.issuperset(gain.amounts)}
    _add_other_units(DailySpend, others)


def _values(sums: Mapping[str, int], columns: Sequence[str]) -> list[int]:
    return [sums.get(column, 0) for column in columns]


def _add_other_units(model: type[Total | DailySpend], by_key: Mapping[str, Amounts]) -> None:
    """These are in JSON, so the few rows that have any are read after all."""
    rows = bulk_sql.load(model, "key", list(by_key)) if by_key else []
    for row in rows:
        row.add({unit: n for unit, n in by_key[row.key].items() if unit not in _BUILT_IN})
    bulk_sql.store(rows)


@cache
def _for_totals(vendor: str) -> str:
    """It makes keys as `Total.key_of` does. SQLite needs a WHERE before every ON CONFLICT."""
    columns = ("scope", "name", "first_at", "last_at", *BUILT_IN_UNITS)
    gains = bulk_sql.rows_as_table(vendor, Total, columns)
    periods = bulk_sql.texts_as_table(vendor, "periods")
    units = ", ".join(BUILT_IN_UNITS)
    return f"""
        INSERT INTO {Total._meta.db_table} AS stored
            (key, period, scope, name, first_at, last_at, {units}, other_units, pruned)
        SELECT
            period.value || '/' || scope || '/' || name, period.value, scope, name,
            CASE WHEN period.value = '{FOREVER}' THEN first_at END,
            CASE WHEN period.value = '{FOREVER}' THEN last_at END,
            {units}, '{{}}', '{{}}'
        FROM {gains} gain CROSS JOIN {periods} period WHERE true
        ON CONFLICT (key) DO UPDATE SET {_sums(BUILT_IN_UNITS)},
            first_at = CASE WHEN stored.first_at < excluded.first_at
                THEN stored.first_at ELSE excluded.first_at END,
            last_at = CASE WHEN stored.last_at > excluded.last_at
                THEN stored.last_at ELSE excluded.last_at END
    """


@cache
def _for_days(vendor: str) -> str:
    columns = ("key", "day", "role", "scenario", "label_set", *_USAGE, *BUILT_IN_UNITS)
    gains = bulk_sql.rows_as_table(vendor, DailySpend, columns)
    return f"""
        INSERT INTO {DailySpend._meta.db_table} AS stored ({", ".join(columns)}, other_units)
        SELECT *, '{{}}' FROM {gains} gain WHERE true
        ON CONFLICT (key) DO UPDATE SET {_sums((*_USAGE, *BUILT_IN_UNITS))}
    """


def _sums(columns: Sequence[str]) -> str:
    return ", ".join(f"{column} = stored.{column} + excluded.{column}" for column in columns)
