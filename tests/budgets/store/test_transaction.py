import pytest

from budgets.rules.errors import Rejected
from budgets.store.transaction import locked
from tests.support.cast import budget, events, raise_to, set_limit


def test_a_raise_in_a_nested_lock_just_after_midnight_is_not_overwritten(agent, clock):
    set_limit("brain month", 10)
    turn = agent.start(1)
    clock("2026-03-10T00:00:01Z")
    # The outer block stores the new day, and this thread has kept the month's rows.
    with locked():
        raise_to("brain month", 20)
    agent.settle(turn, 1)
    assert budget("brain month")["limit"] == "20.00"
    assert len(events("raise.granted")) == 1


def test_a_nested_block_that_fails_undoes_only_its_own_changes(agent):
    set_limit("brain month", 10)

    def raise_and_fail():
        with locked():
            raise_to("brain month", 90)
            raise Rejected("conflict", "No.")

    with locked():
        raise_to("brain month", 20)
        with pytest.raises(Rejected):
            raise_and_fail()
        agent.spend(1)
    assert (budget("brain month")["limit"], budget("brain month")["spent"]) == ("20.00", "1.00")
