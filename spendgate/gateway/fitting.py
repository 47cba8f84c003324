"""Fits a call to the money that is left, by limiting how much it may write and search.

A coding agent asks for the longest answer that its model can give, and nearly always gets a short
one. Reserving for the longest would refuse it while most of its budget is unspent.
"""

from dataclasses import dataclass, replace

from budgets.pricing.prices import PriceList
from budgets.rules.amounts import Amounts
from budgets.rules.verdict import Balance
from spendgate.gateway.reservation import MOST_OUTPUT, WorstCase

LEAST_CAP = 8192
# An answer may take a quarter of the room that its input leaves, so that others can run beside it.
OUTPUT_SHARE = 1 / 4
# A call that searches gives up searches until it needs no more than this share of the room.
SEARCH_SHARE = 1 / 2

_UNITS = ("usd", "usd_list", "tokens")


@dataclass(frozen=True, slots=True)
class Bounds:
    """What the gateway writes into a request. None leaves that part as the caller sent it."""

    cap: int | None = None
    # For each search tool.
    searches: int | None = None

    def __bool__(self) -> bool:
        return self.cap is not None or self.searches is not None


def fit(worst: WorstCase, prices: PriceList, balances: list[Balance]) -> tuple[WorstCase, Bounds]:
    """The worst case to reserve, and the bounds that hold the call to it."""
    window = prices.context_window(worst.model)
    most = _longest_answer(worst, window)
    least = min(most, max(LEAST_CAP, worst.least_cap))
    smallest = _amounts(replace(worst, cap=least), prices)
    limited = [b for b in balances if b.budget.unit in _UNITS and smallest.get(b.budget.unit)]
    if not limited:
        return replace(worst, cap=most), Bounds()

    fitted = replace(worst, cap=least)
    if worst.searches and worst.can_limit_searches:
        fitted.search_limit = _affordable_searches(fitted, prices, limited)
    fitted.cap = _affordable_cap(fitted, most, prices, limited)

    # Under a hard ceiling the provider is never left free to write more than was reserved.
    is_hard = any(balance.limit.ceiling == "hard" for balance in limited)
    sets_cap = fitted.cap < most or (is_hard and fitted.cap not in (worst.cap, window))
    limits_searches = any(fitted.uses_of(tool) != tool.most_uses for tool in worst.searches)
    return fitted, Bounds(
        cap=fitted.cap if sets_cap else None,
        searches=fitted.search_limit if limits_searches else None,
    )


def _longest_answer(worst: WorstCase, window: int | None) -> int:
    longest = min(worst.most_output, window or MOST_OUTPUT)
    if window and worst.cap is None:
        # Some providers refuse a cap that does not fit in the window beside the input.
        return min(longest, max(window - worst.input, LEAST_CAP))
    return longest


def _affordable_searches(worst: WorstCase, prices: PriceList, balances: list[Balance]) -> int:
    searches = max(worst.uses_of(tool) for tool in worst.searches)
    while searches > 1:
        needed = _amounts(replace(worst, search_limit=searches), prices)
        if all(needed[b.budget.unit] <= b.room * SEARCH_SHARE for b in balances):
            break
        searches //= 2
    return searches


def _affordable_cap(worst: WorstCase, most: int, prices: PriceList, balances: list[Balance]) -> int:
    """A cap between that of `worst`, which is the least, and `most`."""
    least = worst.output
    if least == most:
        return most
    at_least, at_most = _amounts(worst, prices), _amounts(replace(worst, cap=most), prices)
    cap = most
    for balance in balances:
        unit = balance.budget.unit
        if per_token := (at_most[unit] - at_least[unit]) / (most - least):
            for_input = at_least[unit] - least * per_token
            cap = min(cap, int((balance.room - for_input) * OUTPUT_SHARE / per_token))
    return max(cap, least)


def _amounts(worst: WorstCase, prices: PriceList) -> Amounts:
    return worst.cost(prices).amounts
