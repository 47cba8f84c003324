"""After a change of time zone, a day keeps its date and an export keeps to its period."""

from dataclasses import replace
from decimal import Decimal

import pytest

from budgets.controls import apply_limits
from tests.spendgate.dashboard.money.pages import exported, follow, rows_in, text_of
from tests.support.cast import as_owner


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
        rows = rows_in(follow(web, page, "Export CSV"))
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
