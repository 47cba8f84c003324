"""A budget as a line of a table."""

from typing import NamedTuple

from budgets.approvals import incidents
from budgets.models import Stop
from budgets.reports.forecasts import Forecast, forecasts
from budgets.rules.verdict import Standing
from budgets.store.transaction import Book


class Line(NamedTuple):
    standing: Standing
    forecast: Forecast
    stop: Stop | None
    is_frozen: bool


def lines_of(book: Book, standings: list[Standing]) -> list[Line]:
    book.stops.want(*(incidents.latest_id(book, standing) for standing in standings))
    return [
        Line(
            standing,
            ahead,
            incidents.current(book, standing),
            standing.budget[:2] in book.rules.frozen,
        )
        for standing, ahead in zip(standings, forecasts(book, standings), strict=True)
    ]
