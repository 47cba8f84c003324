import pytest

from tests.support.cast import Agent, set_limit
from tests.support.installation import api_client


def own_budgets(api, **names):
    budgets = api.get("/status/own", params=names).json()["budgets"]
    return [(budget["scope"], budget["id"], budget["window"]) for budget in budgets]


def test_a_key_is_shown_only_the_budgets_that_would_hold_its_next_turn(api, agent):
    for place in ("brain day", "role day", "role other month", "scenario news week"):
        set_limit(place, 5)
    api.post("/runs", json={"id": "r1", "scenario": "news", "budget_usd": 1})

    assert own_budgets(api) == [("brain", None, "day"), ("role", "agent", "day")]
    assert own_budgets(api, role="other", run="r1")[1:] == [
        ("role", "other", "day"),
        ("role", "other", "month"),
        ("scenario", "news", "run"),
        ("scenario", "news", "week"),
    ]


def test_a_bound_key_cannot_ask_as_another_role(server, audited):
    with api_client(server.url, Agent(roles=["writer"]).token) as api:
        assert api.get("/status/own", params={"role": "other"}).status_code == 403


@pytest.mark.parametrize("id", ["command", "123", "true", 'é "x"'])
def test_only_a_turns_own_gateway_calls_are_counted(api, agent, id):
    agent.start(id=id, parent=agent.start())
    other = agent.start()
    agent.start(parent=id)
    agent.start(parent=other, provider="anthropic")
    assert api.get(f"/turns/{id}/gateway-calls").json() == {"count": 0}

    agent.start(parent=id, provider="anthropic")
    agent.start(parent=agent.start(parent=id), provider="openai")
    assert api.get(f"/turns/{id}/gateway-calls").json() == {"count": 2}


def test_a_sessions_gateway_calls_are_counted_from_the_turns_start(api, agent):
    def call(session):
        agent.start(provider="anthropic", detected_labels={"session": session})

    call("s1")
    turn = agent.start()
    call("s1")
    call("s2")
    counted = api.get(f"/turns/{turn}/gateway-calls", params={"session": "s1"})
    assert counted.json() == {"count": 1}
