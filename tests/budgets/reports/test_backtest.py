"""How often a default would have been reached."""

import re

import pytest

from budgets.controls import corrections
from budgets.models import Entry
from budgets.reports.backtest import backtest
from budgets.rules.amounts import to_amount
from budgets.rules.limits import Slot
from budgets.store.transaction import read
from tests.support.cast import as_owner, set_limit


def times_reached(amount, scope="role", window="day", unit="usd"):
    said = backtest(read(), Slot(scope, "", window, unit), to_amount(amount, unit))
    return int(re.search(r"(\d+) of the last", said)[1])


def spend_on(day, agent, clock, **by_role):
    clock(f"2026-{day}T12:00Z")
    for role, usd in by_role.items():
        agent.spend(usd, role=role, scenario="news")


def test_each_window_scope_and_unit_is_counted_up_to_the_present(agent, clock):
    spend_on("02-26", agent, clock, a=5, b=1)
    spend_on("03-03", agent, clock, a=2, b=3)
    spend_on("03-09", agent, clock, b=4)
    assert [times_reached(usd) for usd in (3, "3.000000001", 5, 6)] == [3, 2, 1, 0]
    assert [times_reached(usd, "scenario") for usd in (5, 6, 7)] == [2, 1, 0]
    assert [times_reached(5, window=window) for window in ("week", "month")] == [1, 2]
    assert [times_reached(1, unit=unit) for unit in ("turns", "minutes")] == [3, 0]


@pytest.mark.parametrize(("own", "days"), [(20, 1), (21, 0)])
def test_a_role_is_found_behind_larger_spenders_that_have_limits_of_their_own(
    agent, clock, own, days
):
    spend_on("03-03", agent, clock, **{f"r{n}": 99 - n for n in range(21)})
    for number in range(own):
        set_limit(f"role r{number} day", 500)
    clock("2026-03-09T12:00Z")
    assert times_reached(4) == days


def test_a_late_settlement_and_a_correction_change_a_past_day(agent, clock):
    clock("2026-03-08T23:59Z")
    agent.spend(1, role="a")
    turn = agent.start(role="b")
    clock("2026-03-09T00:01Z")
    agent.settle(turn, 5)
    assert times_reached(4) == 1
    as_owner(corrections.correct, Entry.objects.get(role="b").id, to_amount(3), "")
    assert times_reached(4) == 0


def test_a_day_from_before_an_idle_month_is_not_counted(agent, clock):
    spend_on("01-05", agent, clock, a=5)
    spend_on("03-09", agent, clock, a=1)
    assert (times_reached(4), times_reached(4, window="month")) == (0, 1)
