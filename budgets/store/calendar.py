from collections.abc import Iterable
from datetime import datetime
from functools import lru_cache
from zoneinfo import ZoneInfo

from msgspec import Struct

from budgets.models import Period
from budgets.models.ledger import FOREVER
from budgets.rules import billing_months
from budgets.rules.billing_months import Cycle, nearest_midnight
from budgets.rules.subject import ALL_AGENTS, Subject
from budgets.rules.windows import CALENDAR_WINDOWS, FOLLOWS, Span, minute_span, span_at
from budgets.store.label_values import LabelValues


class Periods(Struct):
    """The minute, hour, day, week and month that hold one moment."""

    day: Period
    week: Period
    month: Period
    moment: datetime
    calendar: "Calendar"

    @property
    def minute(self) -> Period:
        """It is never stored, since no change of zone can move it."""
        return _minute(minute_span(self.moment))

    @property
    def hour(self) -> Period:
        """It is only looked for when asked, so work with no hourly limit pays nothing for it."""
        return self.calendar.hour_at(self.moment)

    @property
    def midday(self) -> datetime:
        return _midday(self.day)

    def of(self, window: str, subject: Subject = ALL_AGENTS) -> Period | None:
        """The period of any window. `total` and `run` have none.

        Give the subject for a budget's period, since a label's value can have its own months.
        """
        follows = FOLLOWS[window]
        if follows == "month":
            return self.month_of(subject)
        return None if follows == "total" else getattr(self, follows)

    def key(self, window: str, subject: Subject = ALL_AGENTS) -> str:
        period = self.of(window, subject)
        return period.key if period else FOREVER

    def end(self, window: str, subject: Subject = ALL_AGENTS) -> datetime | None:
        period = self.of(window, subject)
        return period.end if period else None

    def month_of(self, subject: Subject) -> Period:
        """A month from a billing day is not stored. It has the days whose middle lies in it."""
        value = self.calendar.values.get(subject)
        if not (value and value.cycles):
            return self.month
        cycles = tuple(map(tuple, value.cycles))
        # After a change of zone, the last calendar month can end within a day.
        moment = max(self.midday, self.month.start)
        return _billed_month(cycles, moment, self.calendar.zone) or self.month


@lru_cache(maxsize=1000)
def _billed_month(
    stored: tuple[tuple[str, ...], ...], moment: datetime, zone: ZoneInfo
) -> Period | None:
    cycles = [Cycle.parse(each) for each in stored]
    if not (begun := [cycle for cycle in cycles if cycle.start <= moment]):
        return None
    span = begun[-1].span_at(moment)
    end = min([span.end, *(cycle.start for cycle in cycles[len(begun) :])])
    start, end = nearest_midnight(span.start, zone), nearest_midnight(end, zone)
    return Period(billing_months.key_of(span), "month", start, end)


def _midday(day: Period) -> datetime:
    return day.start + (day.end - day.start) / 2


def new_period(window: str, start: datetime, end: datetime) -> Period:
    return Period(f"{window}-{start:%Y%m%dT%H%M}", window, start, end)


@lru_cache(maxsize=4)
def _minute(span: Span) -> Period:
    return new_period("minute", *span)


class Calendar:
    """Finds the periods that hold a moment: stored ones, or else those that the clock implies."""

    def __init__(self, zone: str, known: Iterable[Period], values: LabelValues) -> None:
        self.zone = ZoneInfo(zone)
        self.values = values
        self._days_by_month: dict[str, list[str]] = {}
        self.unstored: list[Period] = []
        self._known = list(known)
        self._last: tuple[datetime, datetime, list[Period]] | None = None
        self._last_hour: Period | None = None
        self._keeps_hours = False
        # Hours that were asked for while none are kept.
        self._passing_hours: list[Period] = []

    def at(self, moment: datetime) -> Periods:
        if not (self._last and self._last[0] <= moment < self._last[1]):
            periods = [self._period(window, moment) for window in CALENDAR_WINDOWS]
            self._last = max(p.start for p in periods), min(p.end for p in periods), periods
        day, week, month = self._last[2]
        return Periods(day, week, month, moment, self)

    def parts_of(self, total_key: str) -> list[str]:
        """The keys of the totals that make one up. A month from a billing day has its days'."""
        if not total_key.startswith(billing_months.BILLED):
            return [total_key]
        month, whose = total_key.split("/", 1)
        if month not in self._days_by_month:
            start, end = billing_months.span_of(month)
            near = Period.objects.filter(window="day", end__gt=start, start__lt=end)
            self._days_by_month[month] = [day.key for day in near if start <= _midday(day) < end]
        return [f"{day}/{whose}" for day in self._days_by_month[month]]

    def hour_at(self, moment: datetime) -> Period:
        hour = self._last_hour
        if hour is None or not hour.start <= moment < hour.end:
            hour = self._last_hour = self._period("hour", moment)
        return hour

    def keep_hours(self, now: datetime) -> None:
        """Have hours stored like other periods, from the present one on. Hourly limits need it."""
        if not self._keeps_hours:
            self.unstored += self._passing_hours
            self._keeps_hours = True
        self.hour_at(now)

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
            period = new_period(window, start, end)
            is_kept = window != "hour" or self._keeps_hours
            (self.unstored if is_kept else self._passing_hours).append(period)
        self._known.append(period)
        return period
