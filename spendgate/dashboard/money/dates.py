"""Names of days and periods, in the brain's zone."""

from datetime import datetime, timedelta

from django.utils.timezone import localtime

from budgets.models import Period


def day(at: datetime) -> str:
    local = localtime(at)
    return f"{local.day} {local:%b}"


def weekday(at: datetime) -> str:
    return f"{localtime(at):%a} {day(at)}"


def clock(at: datetime) -> str:
    return f"{localtime(at):%H:%M}"


def period_name(period: Period, *, is_short: bool = False) -> str:
    # After a change of zone, a period may start on the eve of the day that it stands for.
    start = localtime(period.start + timedelta(hours=12))
    if period.window == "month":
        return f"{start:%b}" if is_short else f"{start:%B %Y}"
    if is_short:
        return day(start)
    return f"Week of {day(start)}" if period.window == "week" else weekday(start)
