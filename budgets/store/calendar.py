from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple
from zoneinfo import ZoneInfo

from budgets.models import Period
from budgets.models.ledger import FOREVER
from budgets.rules.windows import CALENDAR_WINDOWS, FOLLOWS, span_at


class Periods(NamedTuple):
    """The day, week and month that hold one moment."""

    day: Period
    week: Period
    month: Period

    def of(self, window: str) -> Period | None:
        """The period of any window. `total` and `run` have none."""
        follows = FOLLOWS[window]
        return None if follows == "total" else self[CALENDAR_WINDOWS.index(follows)]

    def key(self, window: str) -> str:
        period = self.of(window)
        return period.key if period else FOREVER

    def end(self, window: str) -> datetime | None:
        period = self.of(window)
        return period.end if period else None


class Calendar:
    """Finds the periods that hold a moment: stored ones, or else those that the clock implies."""

    def __init__(self, zone: str, known: Iterable[Period]) -> None:
        self.zone = ZoneInfo(zone)
        self.unstored: list[Period] = []
        self._known = list(known)
        self._last: tuple[datetime, datetime, Periods] | None = None

    def at(self, moment: datetime) -> Periods:
        if not (self._last and self._last[0] <= moment < self._last[1]):
            periods = Periods(*(self._period(window, moment) for window in CALENDAR_WINDOWS))
            self._last = max(p.start for p in periods), min(p.end for p in periods), periods
        return self._last[2]

    def _period(self, window: str, moment: datetime) -> Period:
        for period in reversed(self._known):
            if period.window == window and period.start <= moment < period.end:
                return period
        stored = Period.objects.filter(window=window).order_by("start")
        earlier = stored.filter(start__lte=moment).last()
        if earlier and moment < earlier.end:
            period = earlier
        else:
            start, end = span_at(window, moment, self.zone, earlier.end if earlier else None)
            if later := stored.filter(start__gt=moment).first():
                end = min(end, later.start)
            period = Period(f"{window}-{start:%Y%m%dT%H%M}", window, start, end)
            self.unstored.append(period)
        self._known.append(period)
        return period
