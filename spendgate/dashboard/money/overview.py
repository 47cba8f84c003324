"""The brain at a glance: will the month hold, and where is the money going?"""

from typing import Any

from budgets.accounting.balances import standing_of, total_key
from budgets.reports import estimates, forecasts, timelines, top_spenders
from budgets.rules.limits import Budget
from budgets.store.transaction import read
from spendgate.dashboard.money import budget_charts

MONTH, TODAY = Budget("brain", "", "month"), Budget("brain", "", "day")
MOST_SPENDERS = 5


def context() -> dict[str, Any]:
    book = read()
    book.totals.want(total_key(book, MONTH), total_key(book, TODAY))
    [daily] = forecasts.daily_rates(book, [MONTH])
    month, today = standing_of(book, MONTH), standing_of(book, TODAY)
    totals = book.total(total_key(book, MONTH)).spent
    spent = month.spent if month else totals.get("usd", 0)
    ahead = forecasts.forecast(book, MONTH, spent, month.effective if month else None, daily)
    line = timelines.timeline(book, MONTH, spent)
    guesses, _ = estimates.outstanding(book.periods.month)
    return {
        "month_budget": MONTH,
        "month": month,
        "spent": spent,
        "subscription": totals.get("usd_list", 0) - totals.get("usd", 0),
        "forecast": ahead,
        "chart": budget_charts.over_time(MONTH, line, book.now, ahead, month),
        "today_budget": TODAY,
        "today": today,
        "spent_today": (
            today.spent if today else forecasts.spent_during(book, TODAY, book.periods.day.key)
        ),
        "spenders": top_spenders.top_spenders(MONTH, book.periods.month, MOST_SPENDERS),
        "unpriced": sorted(
            {guess.model for guess in guesses if guess.is_unknown_model} - {*book.config.rates}
        ),
    }
