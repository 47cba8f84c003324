"""Gives each stored day one date, which a later change of time zone does not move."""

from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from budgets.models import Period

DAY = timedelta(days=1)
# A midnight in any zone from UTC-10 to UTC+13 falls on its own date when this is added in UTC.
_INTO_ITS_DATE = timedelta(hours=13, minutes=30)


def date_starting(edge: datetime, zone: ZoneInfo) -> date:
    """The date that begins at the edge of a period, which may be midnight in an earlier zone."""
    local = edge.astimezone(zone)
    # Where the clocks skip midnight, a day starts at another hour.
    if (edge - timedelta(seconds=1)).astimezone(zone).date() < local.date():
        return local.date()
    return (edge.astimezone(UTC) + _INTO_ITS_DATE).date()


def last_date(period: Period, zone: ZoneInfo) -> date:
    """For a day this is its date. The first day in a new zone starts at an odd hour."""
    return date_starting(period.end, zone) - DAY


def dates_in(period: Period, zone: ZoneInfo) -> list[date]:
    last = last_date(period, zone)
    first = last if period.window == "day" else min(date_starting(period.start, zone), last)
    return dates_up_to(last, (last - first).days + 1)


def dates_up_to(last: date, count: int) -> list[date]:
    return [last - DAY * age for age in reversed(range(count))]


class Days:
    """The stored days from one date to another. A day on which nothing happened is not stored."""

    def __init__(self, first: date, last: date, zone: ZoneInfo) -> None:
        self._zone = zone
        near = Period.objects.filter(
            window="day",
            start__gt=self._midnight(first) - 3 * DAY,
            start__lt=self._midnight(last) + 3 * DAY,
        )
        self._near = [(last_date(day, zone), day) for day in near.order_by("start")]
        self.stored = [(on, day) for on, day in self._near if first <= on <= last]

    def start_of(self, on: date) -> datetime:
        """When a date began, and so when the one before it ended."""
        start = self._midnight(on)
        for its_date, day in self._near:
            if its_date < on:
                start = day.end if its_date == on - DAY else max(start, day.end)
            else:
                return day.start if its_date == on else min(start, day.start)
        return start

    def _midnight(self, on: date) -> datetime:
        return datetime.combine(on, time(), self._zone).astimezone(UTC)
