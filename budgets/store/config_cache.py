"""Each process's copy of what owners have set. It is good while the brain's revision stands."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal

from budgets.models import Brain, Freeze, Key, Period, Provider, StoredLimit, StoredRate, Unit
from budgets.rules.amounts import BUILT_IN_UNITS
from budgets.rules.limits import Config, Limit, Slot
from budgets.rules.rates import Rate
from budgets.rules.windows import CALENDAR_WINDOWS


@dataclass(frozen=True)
class CachedConfig:
    revision: str = ""
    config: Config = field(default_factory=Config)
    frozen: frozenset[tuple[str, str]] = frozenset()
    # Live keys, by digest.
    keys: Mapping[str, Key] = field(default_factory=dict)
    # The latest two of each window.
    periods: tuple[Period, ...] = ()
    providers: Mapping[str, Provider] = field(default_factory=dict)
    # The units that are built in, have a limit, or have been used.
    units: frozenset[str] = frozenset(BUILT_IN_UNITS)


_latest = CachedConfig()


def latest() -> CachedConfig:
    """The copy that this process used last. It costs nothing, and may be out of date."""
    return _latest


def of(brain: Brain) -> CachedConfig:
    global _latest
    rules = _latest
    if rules.revision != brain.revision:
        rules = _latest = _load(brain)
    return rules


def _load(brain: Brain) -> CachedConfig:
    limits = {
        Slot(row.scope, row.name, row.window, row.unit): Limit(
            row.amount,
            Decimal(row.warn_at),
            row.ceiling,
            row.resume,
            row.counts,
            row.since,
            row.since_row,
        )
        for row in StoredLimit.objects.order_by("id")
    }
    rates = {row.model: Rate(**row.prices) for row in StoredRate.objects.all()}
    newest = Period.objects.order_by("-start")
    return CachedConfig(
        revision=brain.revision,
        config=Config(brain.timezone, limits, rates),
        frozen=frozenset(Freeze.objects.values_list("scope", "name")),
        keys={key.digest: key for key in Key.objects.filter(revoked_at=None)},
        periods=tuple(p for window in CALENDAR_WINDOWS for p in newest.filter(window=window)[:2]),
        units=frozenset(
            [
                *BUILT_IN_UNITS,
                *(slot.unit for slot in limits),
                *Unit.objects.values_list("name", flat=True),
            ]
        ),
        providers={provider.name: provider for provider in Provider.objects.order_by("name")},
    )
