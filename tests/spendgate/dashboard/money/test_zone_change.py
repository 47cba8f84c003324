"""After a change of time zone, a day keeps its date and an export keeps to its period."""

from dataclasses import replace
from decimal import Decimal
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

import pytest
from django.apps import apps
from django.db import connection

from budgets import migrations
from budgets.controls import apply_limits
from budgets.models import DailySpend
from budgets.store import pending
from budgets.store.transaction import catch_up
from tests.invariants.released_data.figures import api_in_this_process
from tests.spendgate.dashboard.money.pages import api_sums, exported, follow, rows_in, text_of
from tests.support.cast import as_owner, budget, set_limit


def move_to(zone):
    as_owner(apply_limits.commit, lambda config: replace(config, timezone=zone))


@pytest.fixture(params=["America/New_York", "Pacific/Honolulu", "Asia/Seoul", "Pacific/Auckland"])
def moved(request, agent, clock):
    for at, usd in (("11-30T22:00", 7), ("12-01T02:00", 3), ("12-10T12:00", 32)):
        clock(f"2026-{at}Z")
        agent.spend(usd)
    move_to(request.param)
    clock("2026-12-14T12:00Z")
    agent.spend(100)


def test_a_months_export_sums_to_its_page(moved, web):
    december = web.get("/spend")
    november = follow(web, december, "←")
    for page, name, dollars in ((december, "December", 135), (november, "November", 7)):
        assert f"{name} 2026" in text_of(page)
        assert f"Metered ${dollars}.00 billed" in text_of(page)
        assert rows_in(follow(web, page, "Export CSV"))[-1]["usd"] == f"{dollars}.00"
        rows = rows_in(follow(web, follow(web, page, "Ledger"), "Export CSV"))
        assert sum(Decimal(row["usd"]) for row in rows) == dollars
        assert f", ${dollars}.00 metered" in text_of(follow(web, page, "Ledger"))


def test_a_day_has_the_same_name_on_every_page(moved, web):
    month = web.get("/spend")
    assert "Tue 1 Dec Metered $3.00 Wed 2 Dec" in text_of(month)
    assert "Thu 10 Dec Metered $32.00" in text_of(month)
    assert "30 Nov" not in text_of(month)
    day = follow(web, month, "Tue 1 Dec")
    assert day.context["period_name"] == "Tue 1 Dec"
    assert "Metered $3.00 billed" in text_of(day)
    for address in ("/", "/budget?scope=brain&window=total", "/budget?scope=brain&window=day"):
        assert "Tue 1 Dec Spent $3.00" in text_of(web.get(address)), address
    assert [row["usd"] for row in exported(web, "since=2026-12-01&until=2026-12-01")] == ["3.00"]
    assert [row["usd"] for row in exported(web, "until=2026-11-30")] == ["7.00"]


def billed(agent, first_day, last_day):
    with api_in_this_process() as api:
        _, days = api_sums(api, agent, first_day=first_day, last_day=last_day, group_by="day")
    return {day["group"]["day"]: day["spent"]["usd"] for day in days}


def test_the_billing_route_keeps_its_dates_after_a_move_to_the_west(agent, clock):
    for day, usd in (("11-30", 1), ("12-01", 100), ("12-02", 10)):
        clock(f"2026-{day}T12:00Z")
        agent.spend(usd)
    move_to("America/New_York")
    assert billed(agent, "2026-11-01", "2026-11-30") == {"2026-11-30": "1.00"}
    december = {"2026-12-01": "100.00", "2026-12-02": "10.00"}
    assert billed(agent, "2026-12-01", "2026-12-31") == december


def spend_over_the_new_year(agent, clock):
    """December began in Berlin, so it ends at 15:00 on the 31st in Los Angeles."""
    clock("2026-12-29T12:00Z")
    move_to("Europe/Berlin")
    set_limit("brain month", 1000)
    agent.spend(0)
    move_to("America/Los_Angeles")
    times = ("2026-12-30T12", "2026-12-31T10", "2026-12-31T17", "2027-01-02T12")
    for at, usd in zip(times, (1, 10, 100, "0.25"), strict=True):
        clock(f"{at}:00-08:00")
        agent.settle(agent.start(labels={"customer": "acme"}), usd, model="zeta", units={"x": 1000})


def test_a_month_that_ends_within_a_day_has_one_figure(web, agent, clock):
    spend_over_the_new_year(agent, clock)
    for filters in ("", "label=customer%3Dacme", "label=customer%3Dacme&role=agent"):
        january = web.get(f"/spend?by=model&{filters}")
        for page, usd in ((january, "100.25"), (follow(web, january, "←"), "11.00")):
            assert f"Metered ${usd} billed" in text_of(page)
            assert text_of(page).endswith(f"Model Share Metered zeta ${usd}")
            assert rows_in(follow(web, page, "Export CSV"))[-1]["usd"] == usd
            assert f", ${usd} metered" in text_of(web.get(page.context["ledger_url"]))
    assert budget("brain month")["spent"] == "100.25"
    assert "Fri 1 Jan Spent $100.00" in text_of(web.get("/budget?scope=brain&window=month"))
    assert billed(agent, "2026-12-30", "2026-12-31") == {
        "2026-12-30": "1.00",
        "2026-12-31": "10.00",
    }
    january = {"2027-01-01": "100.00", "2027-01-02": "0.25"}
    assert billed(agent, "2027-01-01", "2027-01-31") == january


@pytest.mark.parametrize("is_pending", [False, True])
def test_the_upgrade_parts_such_a_day(agent, clock, monkeypatch, is_pending):
    with monkeypatch.context() as released:
        released.setattr(pending, "_latest_start", lambda periods: periods.day.start)
        spend_over_the_new_year(agent, clock)
        catch_up()
    if is_pending:
        clock("2026-12-31T18:00-08:00")
        agent.settle(agent.start(labels={"customer": "acme"}), 5, model="zeta")
    [name] = Path(migrations.__file__).parent.glob("*_part_days_at_longer_periods.py")
    upgrade = import_module(f"budgets.migrations.{name.stem}")
    upgrade.part(apps, SimpleNamespace(connection=connection))
    days = {"2026-12-31": "10.00", "2027-01-01": "105.00" if is_pending else "100.00"}
    assert billed(agent, "2026-12-31", "2027-01-01") == days
    moved = DailySpend.objects.filter(day="2026-12-31T23:00Z")
    assert (
        sum(row.calls for row in moved) == sum(row.turns for row in moved) / 1000 == 1 + is_pending
    )
    assert [row.other_units for row in moved if row.usd] == [{"x": 1000}]
