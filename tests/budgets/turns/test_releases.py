"""A release buys one turn. Its sub-agents share an allowance, not the whole budget."""

import pytest

from budgets.rules.errors import Rejected
from budgets.runs import owner_actions
from budgets.turns import settlement
from budgets.turns.types import Admitted
from tests.support.cast import as_owner, budget, open_cards, set_limit, the_run

WEEK = 7 * 24 * 3600


def release():
    return as_owner(owner_actions.release, "r", the_run("r").revision)


@pytest.fixture
def released(agent, clock):
    """An open released turn, past a spent $10. Its run was refused $3, and once spent $2."""
    set_limit("brain total", 10)
    agent.spend(2, run="r")
    agent.spend(8)
    agent.ask(3, run="r")
    assert "may pass them by $3.00." in owner_actions.release_terms(the_run("r"))
    release()
    return agent.start(run="r", ttl=WEEK)


def test_a_hundred_sub_agents_pass_the_limit_by_no_more_than_the_allowance(agent, released):
    for _ in range(100):
        if isinstance(answer := agent.ask(1, parent=released), Admitted):
            agent.settle(answer.turn.id, 1)
    assert budget("brain total")["spent"] == "13.00"
    assert (len(open_cards()), the_run("r").state) == (1, "paused")


def test_sub_agents_at_once_and_at_any_depth_share_it(agent, released):
    child = agent.start(2, parent=released)
    assert [agent.verdict(usd, parent=child) for usd in (2, 1, 1)] == [
        "budget_refused",
        "admitted",
        "budget_refused",
    ]


def test_what_a_sub_agent_does_not_spend_goes_back(agent, released):
    settlement.void(agent.key, agent.start(3, parent=released)).commit()
    agent.settle(agent.start(3, parent=released), 1)
    assert [agent.verdict(usd, parent=released) for usd in (2.01, 2)] == [
        "budget_refused",
        "admitted",
    ]


def test_sub_agents_that_reserve_nothing_stop_once_it_is_spent(agent, released):
    agent.spend(3, parent=released)
    assert agent.verdict(parent=released) == "budget_refused"


def test_it_ends_after_an_hour(agent, released, clock):
    clock("2026-03-09T12:59Z")
    assert agent.verdict(1, parent=released) == "admitted"
    clock("2026-03-09T13:00Z")
    assert agent.verdict(1, parent=released) == "budget_refused"


def test_it_ends_with_the_released_turn(agent, released):
    agent.settle(released, 1)
    assert agent.verdict(1, parent=released) == "budget_refused"


def test_a_second_release_lets_a_sub_agent_past_the_spent_allowance(agent, released):
    agent.spend(3, parent=released)
    agent.ask(1, parent=released)
    release()
    assert agent.verdict(1, parent=released) == "admitted"


def test_it_is_the_dearest_turn_if_that_is_more_and_holds_in_any_unit(agent):
    set_limit("brain total", 100, "tokens")
    agent.settle(agent.start(run="r"), 4, units={"tokens": 100_000})
    agent.ask(run="r", reserve={"tokens": 5})
    assert "by $4.00 and 100 tokens." in owner_actions.release_terms(the_run("r"))
    release()
    parent = agent.start(run="r")
    verdicts = [agent.verdict(reserve={"tokens": n}, parent=parent) for n in (101, 100)]
    assert verdicts == ["budget_refused", "admitted"]


def test_an_agent_cannot_enlarge_it_after_the_owner_has_looked(agent):
    set_limit("brain total", 1)
    early = agent.start(run="r")
    agent.ask(2, run="r")
    seen = the_run("r").revision
    agent.settle(early, 500)
    with pytest.raises(Rejected, match="Look at it again"):
        as_owner(owner_actions.release, "r", seen)
