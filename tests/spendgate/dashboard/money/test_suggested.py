"""Limits and a breaker suggested from past spend."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from budgets.reports.suggestions import suggestions
from budgets.rules.amounts import to_text
from budgets.store.transaction import catch_up, read
from tests.spendgate.dashboard.money.pages import spend_on_days, text_of
from tests.support.browsing import client_of
from tests.support.cast import set_limit


def suggested():
    return {each.key: to_text(each.amount) for each in suggestions(read())}


def offers(web):
    return {offer.key: offer for offer in web.get("/budgets").context["offers"]}


@pytest.fixture
def three_days(agent, clock):
    for day in (2, 3, 4):
        for time, role, usd in (
            ("09:01", "coder", day),
            ("09:08", "coder", 1),
            ("15:00", "coder", 3),
            ("09:02", "writer", 2),
        ):
            clock(f"2026-03-0{day}T{time}Z")
            agent.spend(usd, role=role)
    clock("2026-03-05T12:00Z")


def test_they_leave_room_above_what_was_spent(three_days):
    assert suggested() == {
        "brain//day": "15.00",
        "brain//month": "370.00",
        "role/coder/day": "12.00",
        "role/writer/day": "3.00",
        "spend": "10.00",
    }


def test_two_whole_days_are_too_few(agent, clock):
    spend_on_days(agent, clock, {2: 5, 3: 5, 4: 5})
    assert suggested() == {}


def test_one_runaway_day_does_not_set_the_daily_limit(agent, clock):
    spend_on_days(agent, clock, dict.fromkeys(range(2, 14), 4) | {7: 400})
    assert suggested()["brain//day"] == "6.00"


def test_work_on_a_subscription_gets_limits_at_list_price(agent, clock):
    for day in (2, 3, 4, 5):
        clock(f"2026-03-0{day}T12:00Z")
        agent.settle(agent.start(), 4, subscription=True)
    assert {each.unit for each in suggestions(read())} == {"usd_list"}


def test_nothing_is_suggested_where_an_owner_has_decided(three_days):
    set_limit("brain day", 5, ceiling="watch")
    set_limit("brain month", None)
    set_limit("role day", 100)
    assert list(suggested()) == ["spend"]


def test_the_past_is_read_once(three_days):
    catch_up()
    suggested()
    with CaptureQueriesContext(connection) as queries:
        suggested()
    assert not [query for query in queries if "budgets_entry" in query["sql"]]


def test_each_is_one_link_from_its_dry_run_and_goes_once_it_is_saved(web, three_days):
    for key, offer in offers(web).items():
        url = offer.watch_url or offer.dry_run_url
        page = web.get(url)
        assert "Dry run" in text_of(page)
        form = {name: value or "" for name, value in page.context["form"].data.items()}
        web.post(url, form | {"sha": page.context["change"].sha})
        assert key not in offers(web)
    assert all(limit.is_watched for limit in read().config.limits.values())
    assert str(read().config.breakers.for_role("coder").spend) == "$10.00 in 10 minutes"


def test_only_owners_see_and_dismiss_them(web, viewer, three_days):
    assert "Suggested" not in client_of(viewer).get("/budgets").text
    assert client_of(viewer).post("/budgets/dismiss", {"key": "spend"}).status_code == 403
    web.post("/budgets/dismiss", {"key": ["spend", "brain//day", "made up"]})
    assert list(offers(web)) == ["brain//month", "role/coder/day", "role/writer/day"]
