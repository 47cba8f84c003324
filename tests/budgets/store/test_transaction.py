import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from budgets.maintenance import audit
from budgets.rules.errors import Rejected
from budgets.store.transaction import catch_up, locked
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


def test_an_audit_on_a_day_with_no_write_yet_stores_nothing(agent, clock):
    set_limit("scenario run", 10)
    agent.spend(1, run="r")
    catch_up()
    clock("2026-03-10T00:00:01Z")
    with CaptureQueriesContext(connection) as queries:
        assert audit.wrong_totals() == []
    assert not [query for query in queries if query["sql"].startswith(("INSERT", "EXECUTE"))]
