"""A budget as a line of a table."""

from typing import NamedTuple

from budgets import stops
from budgets.forecasts import Forecast, forecasts
from budgets.models import Stop
from budgets.standing import Standing
from budgets.store.book import Book


class Line(NamedTuple):
    standing: Standing
    forecast: Forecast
    stop: Stop | None
    is_frozen: bool


def lines_of(book: Book, standings: list[Standing]) -> list[Line]:
    book.stops.want(*(stops.latest_id(book, standing) for standing in standings))
    return [
        Line(
            standing, ahead, stops.current(book, standing), standing.budget[:2] in book.rules.frozen
        )
        for standing, ahead in zip(standings, forecasts(book, standings), strict=True)
    ]
