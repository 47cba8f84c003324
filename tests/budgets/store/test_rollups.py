import sqlite3
from contextlib import closing

import pytest
from django.db import connection

from budgets.models import PendingSpend, Total
from budgets.rules.amounts import to_amount
from budgets.store import rollups, transaction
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


@pytest.mark.only_sqlite
def test_another_process_can_take_the_lock_in_the_pause_between_batches(agent, monkeypatch):
    monkeypatch.setattr(rollups, "BATCH_SPENDS", 3)
    for number in range(10):
        agent.spend(1, labels={"session": f"s{number}"})
    seen = []

    def take_the_lock():
        with closing(sqlite3.connect(connection.settings_dict["NAME"], timeout=0)) as other:
            other.execute("BEGIN IMMEDIATE")
            count = "SELECT count(*) FROM budgets_rollup WHERE key LIKE 'ever/session/%'"
            seen.extend(other.execute(count).fetchone())

    monkeypatch.setattr(transaction, "pause_between_batches", take_the_lock)
    catch_up()
    # Each later batch begins with the settlement of a turn whose admission ended the one before.
    assert seen == [3, 5, 7, 9]
