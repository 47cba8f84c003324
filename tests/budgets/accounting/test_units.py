import pytest

from budgets.models import Entry
from budgets.rules.errors import Rejected
from tests.support.cast import Agent, budget, set_limit


@pytest.fixture
def used_up(agent):
    for batch in range(4):
        agent.settle(agent.start(), 0, units={f"u{batch}_{n}": 1 for n in range(16)})


def test_one_key_cannot_use_up_the_units_of_another(used_up):
    other = Agent("other")
    turn = other.settle(other.start(reserve={"pages": 1}), 1, units={"tokens": 5, "builds": 2})
    assert turn.cost.keys() == {"usd", "usd_list", "tokens", "builds"}


def test_built_in_limited_and_known_units_always_have_room(agent, used_up):
    set_limit("brain day", 9, "minutes")
    other = Agent("other")
    other.settle(other.start(), 0, units={"builds": 1})
    units = {"tokens": 1, "minutes": 1, "builds": 1, "u0_0": 1}
    assert units.keys() <= agent.settle(agent.start(), 0, units=units).cost.keys()


def test_past_its_share_a_key_is_told_and_its_dollars_are_still_booked(api, used_up):
    set_limit("brain day", 9)
    api.post("/turns", json={"id": "t"})
    usage = {"usage": {"usd": 2, "tokens": 5, "more": 3}}
    for path in ("/turns/t/settle", "/turns/t/settle", "/usage"):
        answer = api.post(path, json=usage).json()
        assert answer["cost"] == {"usd": "2.00", "usd_list": "2.00", "tokens": "5"}
        assert 'no room for "more": this key has made up 64 units' in answer["warning"]
    assert budget("brain day")["spent"] == "4.00"
    assert "3 more" in Entry.objects.last().note


def test_past_its_share_a_key_cannot_reserve_a_new_unit(agent, used_up):
    with pytest.raises(Rejected, match="has made up 64 units"):
        agent.ask(reserve={"more": 1})
