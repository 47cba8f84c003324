"""Where the money went in one period, read from its totals."""

from bisect import bisect_right
from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.timezone import localtime

from budgets.models import Period, Total
from budgets.models.ledger import FOREVER
from budgets.reports import estimates, top_spenders
from budgets.reports.timelines import midnights
from budgets.rules.amounts import Amounts, add_to, show
from budgets.rules.errors import Rejected
from budgets.rules.windows import SHARED_WINDOWS, span_at
from budgets.store.transaction import Transaction, read
from spendgate.dashboard.common import paging
from spendgate.dashboard.money import dates, links, query
from spendgate.dashboard.money.charts import Chart, Tip

KINDS = ("role", "scenario", "model")
TOP_ROWS, PAGE_ROWS = 10, 30
MOST_ESTIMATES = 5
# How many days the chart shows for windows that have too few or too many.
CHART_DAYS = {"day": 30, "total": 60}


class Split(NamedTuple):
    name: str
    spent: Amounts
    url: str = ""

    @property
    def metered(self) -> int:
        return self.spent.get("usd", 0)

    @property
    def listed(self) -> int:
        return self.spent.get("usd_list", 0)

    @property
    def subscription(self) -> int:
        return self.listed - self.metered


def page(request: HttpRequest) -> HttpResponse:
    tx = read()
    window = query.choice(request, "window", SHARED_WINDOWS, "month")
    period = _period(tx, window, request.GET.get("period", ""))
    key = period.key if period else FOREVER
    whole = Split("", tx.total(Total.key_of(key, "brain", "")).spent)
    by = query.choice(request, "by", KINDS)
    days = _days(tx, period)
    guesses, has_more_guesses = estimates.outstanding(period)
    dated = _dates_of(period)
    context = {
        "section": "spend",
        "window": window,
        "windows": dict(zip(SHARED_WINDOWS, ("Day", "Week", "Month", "All time"), strict=True)),
        "period_name": dates.period_name(period) if period else "All time",
        "whole": whole,
        "chart": _chart(days),
        "chart_days": CHART_DAYS.get(window),
        "days": [day for _, day in reversed(days) if day.spent],
        "by": by,
        "tables": [_table(request, key, kind, whole) for kind in ([by] if by else KINDS)],
        "estimates": guesses[:MOST_ESTIMATES],
        "has_more_estimates": has_more_guesses or len(guesses) > MOST_ESTIMATES,
        "ledger_url": links.to("ledger", **dated),
        "estimates_url": links.to("ledger", show="estimates", **dated),
        "csv_url": links.to("ledger-csv", **dated),
        **_neighbours(tx, period),
    }
    return render(request, "money/spend.html", context)


def _period(tx: Transaction, window: str, key: str) -> Period | None:
    if not key:
        return tx.periods.of(window)
    if period := Period.objects.filter(window=window, key=key).first():
        return period
    raise Rejected("not_found", f"Nothing was recorded in that {window}.")


def _neighbours(tx: Transaction, period: Period | None) -> dict[str, Period | None]:
    if period is None:
        return {}
    alike = Period.objects.filter(window=period.window, start__lte=tx.now).order_by("start")
    return {
        "earlier": alike.filter(start__lt=period.start).last(),
        "later": alike.filter(start__gt=period.start).first(),
    }


def _dates_of(period: Period | None) -> dict[str, str]:
    if period is None:
        return {}
    first, last = localtime(period.start), localtime(period.end - timedelta(seconds=1))
    return {"since": f"{first:%F}", "until": f"{last:%F}"}


def _table(request: HttpRequest, period: str, kind: str, whole: Split) -> dict[str, Any]:
    totals: Any = top_spenders.ranked(period, kind, "usd_list")
    page = paging.in_order(request, totals, PAGE_ROWS if request.GET.get("by") else TOP_ROWS)
    rows = [
        Split(total.name, total.spent, links.to_subject(kind, total.name)) for total in page.rows
    ]
    rest = Split("All others" if page.older else f"No {kind}", dict(whole.spent))
    for row in rows:
        add_to(rest.spent, row.spent, -1)
    rows += [rest] if rest.listed and not page.first else []
    highest = max((row.listed for row in rows), default=0)
    return {"kind": kind, "rows": rows, "highest": highest, "page": page}


def _days(tx: Transaction, period: Period | None) -> list[tuple[datetime, Split]]:
    end, zone = (period or tx.periods.day).end, tx.calendar.zone
    start = period.start if period else end
    if count := CHART_DAYS.get(period.window if period else "total"):
        start = span_at("day", end - timedelta(days=count - 0.5), zone).start
    starts = midnights(start, end, zone)[:-1]
    days = [Split(dates.weekday(at), {}) for at in starts]
    stored = list(Period.objects.filter(window="day", start__gte=start, start__lt=end))
    tx.totals.want(*(Total.key_of(day.key, "brain", "") for day in stored))
    for day in stored:
        place = bisect_right(starts, day.start) - 1
        add_to(days[place].spent, tx.total(Total.key_of(day.key, "brain", "")).spent)
        days[place] = days[place]._replace(url=links.to("spend", window="day", period=day.key))
    return list(zip(starts, days, strict=True))


def _chart(days: Iterable[tuple[datetime, Split]]) -> Chart:
    starts, splits = zip(*days, strict=True)
    chart = Chart("Spend by day", "usd", len(splits), max(day.listed for day in splits))
    chart.columns("metered", ((0, day.metered) for day in splits), "Metered")
    chart.columns("subscription", ((day.metered, day.listed) for day in splits), "Subscription")
    chart.name_slices([dates.day(at) for at in starts])
    for day in splits:
        values = [("Metered", show(day.metered)), ("Subscription", show(day.subscription))]
        chart.tips.append(Tip(day.name, values if day.subscription else values[:1]))
    return chart
