"""A watched limit on its budget's page."""

import pytest

from budgets.rules.amounts import to_amount
from tests.spendgate.dashboard.money.pages import follow, text_of
from tests.support.browsing import client_of
from tests.support.cast import budget, set_limit

pytestmark = pytest.mark.usefixtures("clock")

PAGE = "/budget?scope=role&id=coder&window=day"


def enforce(web, usd, name="coder"):
    fields = {"scope": "role", "id": name, "window": "day", "unit": "usd", "next": PAGE}
    return web.post("/budget/enforce", fields | {"amount": to_amount(usd)}, follow=True)


@pytest.mark.parametrize("name", ["coder", ""])
def test_the_page_shows_what_it_would_have_refused_and_enforces_it(web, agent, clock, name):
    set_limit(" ".join(["role", *name.split(), "day"]), 2, ceiling="watch")
    for day, turns in (("09", 3), ("10", 5)):
        clock(f"2026-03-{day}T12:00Z")
        for _ in range(turns):
            agent.spend(1, role="coder")
    text = text_of(web.get(PAGE))
    assert "This window Would have refused 3 turns" in text
    assert " 1 turn " in text
    assert "work here would stop at once" in text
    assert "Ran out" not in text + text_of(web.get("/budgets"))
    assert "New limit" not in text

    assert "is enforced" in text_of(enforce(web, 2, name))
    assert agent.verdict(role="coder") == "budget_refused"


def test_one_that_would_hide_a_lower_default_needs_a_dry_run(web, agent):
    set_limit("role day", 5)
    set_limit("role coder day", 100, ceiling="watch")
    page = web.get(PAGE)
    assert "Enforce $" not in text_of(page)
    assert "$100.00 is watched" in text_of(web.get("/budgets"))
    assert "widens" in text_of(follow(web, page, "See the dry run"))
    assert "Nothing was enforced" in text_of(enforce(web, 100))
    assert agent.verdict(6, role="coder") == "budget_refused"


def test_only_an_owner_enforces_and_only_the_amount_that_was_shown(web, viewer, agent):
    set_limit("role coder day", 2, ceiling="watch")
    assert enforce(client_of(viewer), 2).status_code == 403
    assert "Nothing was enforced" in text_of(enforce(web, 3))
    assert budget("role coder day")["ceiling"] == "watch"


def test_the_form_offers_it_and_the_first_start_guide_does_not(web):
    assert 'value="watch"' in web.get("/settings/limit").text
    guide = web.get("/").text
    assert 'value="hard"' in guide
    assert 'value="watch"' not in guide
