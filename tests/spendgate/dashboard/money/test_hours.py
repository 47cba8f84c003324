"""The page and the dry run of an hourly budget, whose figures come from the ledger."""

import pytest

from budgets.reports import hourly
from budgets.reports.backtest import backtest
from budgets.rules.amounts import to_amount
from budgets.rules.limits import Slot
from budgets.store.transaction import read
from tests.spendgate.dashboard.money.pages import follow, text_of
from tests.support.cast import set_limit


@pytest.fixture
def morning(agent, clock):
    for time, role, customer, usd in (
        ("09:10", "coder", "acme", 5),
        ("10:10", "coder", "acme", 2),
        ("10:50", "writer", "bolt", 2),
        ("12:05", "coder", "acme", 1),
        ("12:10", "writer", "bolt", 0.5),
    ):
        clock(f"2026-03-09T{time}Z")
        agent.spend(usd, role=role, labels={"customer": customer})
    clock("2026-03-09T12:30Z")


@pytest.mark.parametrize(("limit", "ahead"), [(None, "$3.00 by the end"), (2, "in 10 minutes")])
def test_the_page_shows_only_this_hour_and_where_it_is_heading(web, morning, limit, ahead):
    if limit:
        set_limit("brain hour", limit)
    page = web.get("/budget?scope=brain&window=hour")
    text = text_of(page)
    assert "Spent $1.50" in text
    assert ahead in text
    assert "coder $1.00 writer $0.50" in text
    spent = [tip.values[0][1] for tip in page.context["past"].tips[-4:]]
    assert spent == ["$5.00", "$4.00", "$0.00", "$1.50"]
    assert follow(web, page, "Ledger").status_code == 200


@pytest.mark.parametrize(
    ("slot", "amount", "reached"),
    [
        (Slot("brain", "", "hour"), 4, 2),
        (Slot("role", "", "hour"), 4, 1),
        (Slot("role", "writer", "hour"), 1, 1),
        (Slot("label", "customer", "hour"), 2, 2),
        (Slot("scenario", "", "hour"), 1, 0),
        (Slot("brain", "", "hour", "turns"), 2, 2),
        (Slot("role", "", "hour", "attempts"), 1, 0),
    ],
)
def test_a_dry_run_counts_the_hours_that_reached_it(morning, slot, amount, reached):
    sentence = backtest(read(), slot, to_amount(amount, slot.unit))
    assert sentence.endswith(f"reached in {reached} of the last 168 hours.")


def test_a_new_limit_is_daily_unless_another_window_is_chosen(web):
    assert web.get("/settings/limit").context["form"]["window"].value() == "day"


def test_with_many_rows_it_looks_back_over_fewer_hours_and_says_so(morning, monkeypatch):
    monkeypatch.setattr(hourly, "MOST_ROWS", 4)
    assert backtest(read(), Slot("brain", "", "hour"), to_amount(4)).endswith(
        "in 1 of the last 3 hours."
    )
