from dataclasses import replace

import pytest

from budgets.controls import apply_limits
from budgets.maintenance import overdue
from budgets.models import Entry
from budgets.reports.run_costs import Spread
from budgets.rules.amounts import to_amount
from budgets.runs import agent_actions
from spendgate.dashboard.common import paging
from spendgate.dashboard.money import spend, spreadsheet
from tests.spendgate.dashboard.money.pages import exported, spend_on_days, text_of
from tests.support.browsing import client_of
from tests.support.cast import as_owner, budget, set_limit

pytestmark = pytest.mark.usefixtures("clock")
UNPRICED = {"model": "acme-next", "estimate": True, "guessed_model": "acme-next"}


def test_subscription_use_is_shown_apart_from_metered_spend(web, agent):
    agent.settle(agent.start(role="coder", scenario="fix"), 40, subscription=True, model="large")
    agent.settle(agent.start(role="writer"), 1, model="small")
    page = text_of(web.get("/spend"))
    assert "Metered $1.00 billed to API keys Subscription $40.00" in page
    assert "Mon 9 Mar Metered $1.00 Subscription $40.00" in page
    assert "coder – $40.00 writer $1.00 –" in page
    assert "fix – $40.00 No scenario $1.00 –" in page
    assert "large – $40.00 small $1.00 –" in page


def test_a_small_amount_is_never_shown_as_nothing(web, agent):
    agent.spend("0.000004")
    for address in ("/spend", "/ledger", "/budget?scope=brain&window=day"):
        assert "$0.000004" in web.get(address).text


def test_a_long_list_ends_with_the_others_and_has_pages_of_its_own(web, agent, monkeypatch):
    monkeypatch.setattr(spend, "TOP_ROWS", 1)
    monkeypatch.setattr(spend, "PAGE_ROWS", 2)
    for role, usd in (("a", 1), ("b", 2), ("c", 4)):
        agent.spend(usd, role=role)
    assert "Metered c $4.00 All others $3.00" in text_of(web.get("/spend"))
    assert "Metered a $1.00 First page" in text_of(web.get("/spend?by=role&skip=2"))


def test_an_earlier_month_shows_its_own_spend(web, agent, clock):
    spend_on_days(agent, clock, {31: 7})
    spend_on_days(agent, clock, {1: 2}, month="2026-04")
    march = web.get("/spend", {"period": web.get("/spend").context["earlier"].key})
    assert "March 2026 →" in text_of(march)
    assert "Metered $7.00 billed" in text_of(march)
    assert [row["usd"] for row in exported(web, march.context["csv_url"].split("?")[1])] == ["7.00"]


def test_an_unknown_model_is_pointed_out_until_its_rows_are_corrected(web, agent):
    agent.settle(agent.start(), 3, **UNPRICED)
    assert "acme-next unknown model $3.00 in 1 row" in text_of(web.get("/spend"))
    assert "No price is known for acme-next" in text_of(web.get("/"))
    web.post(f"/ledger/{Entry.objects.get().id}/correct", {"amount": "1"})
    assert "unknown model" not in web.get("/spend").text


def test_an_estimate_that_a_late_report_took_back_is_not_pointed_out(web, agent, clock):
    turn = agent.start(2, ttl=60, charge_on_expiry=True)
    clock("2026-03-09T12:02Z")
    overdue.sweep()
    assert "$2.00 in 1 row" in text_of(web.get("/spend"))
    agent.settle(turn, 1)
    assert "No cost here is an estimate" in web.get("/spend").text


def test_a_correction_is_a_new_row_that_moves_the_budget(web, agent):
    set_limit("brain day", 10)
    agent.spend(5)
    address = f"/ledger/{Entry.objects.get().id}/correct"
    page = web.post(address, {"amount": "1,50", "note": "Refunded"}, follow=True)
    assert "$5.00, corrected to $1.50" in text_of(page)
    assert [(row["usd"], row["note"]) for row in exported(web)][1] == ("-3.50", "Refunded")
    assert budget("brain day")["spent"] == "1.50"


@pytest.mark.parametrize(
    ("typed", "why"), [("5", "already comes to"), ("-1", "negative"), ("+1", "whole cost")]
)
def test_a_wrong_correction_adds_nothing_and_says_why(web, agent, typed, why):
    agent.spend(5)
    assert why in web.post(f"/ledger/{Entry.objects.get().id}/correct", {"amount": typed}).text
    assert Entry.objects.count() == 1


def test_a_viewer_cannot_correct_a_row(viewer, agent):
    agent.spend(5)
    address = f"/ledger/{Entry.objects.get().id}/correct"
    assert client_of(viewer).post(address, {"amount": "1"}).status_code == 403


@pytest.mark.parametrize(
    ("query", "prices"),
    [
        ("role=+writer+", [1]),
        ("scenario=fix&run=r", [2]),
        ("model=acme-next", [3]),
        ("show=metered", [1, 3]),
        ("show=subscription", [2]),
        ("show=estimates", [3]),
        ("until=2026-03-10", [1]),
        ("since=2026-03-11&until=2026-03-11", [2, 3]),
    ],
)
def test_the_ledger_and_its_export_filter_alike_in_the_brains_zone(
    web, agent, clock, query, prices
):
    as_owner(apply_limits.commit, lambda config: replace(config, timezone="Asia/Seoul"))
    clock("2026-03-10T14:59:59Z")
    agent.spend(1, role="writer")
    clock("2026-03-10T15:00:00Z")
    agent.settle(agent.start(scenario="fix", run="r"), 2, subscription=True)
    agent.settle(agent.start(), 3, **UNPRICED)
    rows = web.get(f"/ledger?{query}").context["page"].rows
    assert [row.usd_list for row in reversed(rows)] == [to_amount(price) for price in prices]
    assert [row["usd_list"] for row in exported(web, query)] == [f"{p}.00" for p in prices]
    assert exported(web)[0]["at"] == "2026-03-10T23:59:59+09:00"


def test_rows_of_one_moment_are_paged_and_exported_once_each(web, agent, monkeypatch):
    monkeypatch.setattr(spreadsheet, "CHUNK_ROWS", 2)
    monkeypatch.setattr(paging, "PAGE_ROWS", 3)
    for usd in range(1, 6):
        agent.spend(usd)
    assert [row["usd"] for row in exported(web)] == ["1.00", "2.00", "3.00", "4.00", "5.00"]
    older = web.get("/ledger" + web.get("/ledger").context["page"].older)
    assert [row.usd for row in older.context["page"].rows] == [to_amount(2), to_amount(1)]


@pytest.mark.parametrize(
    ("text", "cell"),
    [
        ("=1+1", "'=1+1"),
        ("+1", "'+1"),
        ("-1", "'-1"),
        ("@SUM(A1)", "'@SUM(A1)"),
        ("a;=1+1", "a;'=1+1"),
        ('Zoë, "a-b"', 'Zoë, "a-b"'),
    ],
)
def test_a_callers_text_cannot_act_as_a_formula(web, agent, text, cell):
    turn = agent.start(id=text, role=text, scenario=text, run=text, kind=text)
    agent.settle(turn, 1, provider=text, model=text, note=text)
    [row] = exported(web)
    columns = ("turn", "role", "scenario", "run", "kind", "provider", "model", "note")
    assert {row[column] for column in columns} == {cell}


@pytest.mark.parametrize(
    ("costs", "cap"),
    [([1] * 9, None), ([0] * 10, None), ([1] * 19 + [900], "1.30"), (["0.0004"] * 10, "0.0005")],
)
def test_the_suggested_cap_is_a_quarter_above_most_runs(costs, cap):
    assert Spread([*map(to_amount, costs)]).suggested_cap == (cap and to_amount(cap))


def test_a_scenario_shows_what_its_ended_runs_cost_and_links_to_a_cap(web, agent):
    for number, usd in enumerate([1] * 15 + [2] * 4 + [50]):
        agent.spend(usd, scenario="digest", run=f"r{number}")
        agent.do(agent_actions.end, f"r{number}", "completed", "null", "", None)
    agent.spend(9, scenario="digest", run="unfinished")
    response = web.get("/scenario?id=digest")
    page = text_of(response)
    assert "Recent runs 20 Half cost at most $1.00 95% cost at most $2.00 Costliest $50.00" in page
    assert "$1.00 to $1.20 Runs 15" in page
    assert "$5.00 or more Runs 1" in page
    assert "1 of 20 would have reached it" in page
    assert "id=digest&window=run&unit=usd&amount=2.50" in response.context["suggested_url"]
