from budgets.models import PendingSpend, Total
from budgets.rules.amounts import to_amount
from budgets.store import rollups
from budgets.store.transaction import catch_up, locked


def test_a_backlog_of_many_sessions_is_added_up_in_short_transactions(agent, monkeypatch):
    monkeypatch.setattr(rollups, "BATCH_SPENDS", 3)
    for number in range(10):
        agent.spend(1, labels={"session": f"s{number}"})
    sessions = Total.objects.filter(period="ever", scope="session")

    with locked() as tx:
        has_more = tx.roll_up()
    assert has_more
    assert sorted(total.name for total in sessions.all()) == ["s0", "s1", "s2"]

    catch_up()
    assert not PendingSpend.objects.exists()
    assert [total.usd for total in sessions.all()] == [to_amount(1)] * 10
