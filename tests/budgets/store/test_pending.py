import sqlite3
from contextlib import closing
from datetime import datetime

import pytest
from django.db import connection

from budgets.accounting.balances import Need
from budgets.models import DailySpend, Label, PendingSpend, Total
from budgets.rules.amounts import to_amount
from budgets.store import pending, transaction
from budgets.store.transaction import catch_up, locked

ACME = Need("writer", labels={"customer": "acme"})
MONDAY, TUESDAY = "2026-03-09T12:00:00Z", "2026-03-10T12:00:00Z"


def add_up(*spends):
    """As one batch. Each is a place, a time, its amounts, and perhaps its usage."""
    with locked() as tx:
        for place, at, *sums in spends:
            tx.note_spend(place, datetime.fromisoformat(at), *sums)
    catch_up()


def totals_of(scope):
    return {total.period: total.spent for total in Total.objects.filter(scope=scope)}


def test_a_batch_can_have_one_name_on_several_days_and_with_no_spend(database):
    add_up((ACME, MONDAY, {"usd": 1}), (ACME, TUESDAY, {"usd": 2}), (ACME, "2026-03-11T12:00Z", {}))
    assert totals_of("customer") == {
        "day-20260309T0000": {"usd": 1},
        "day-20260310T0000": {"usd": 2},
        "week-20260309T0000": {"usd": 3},
        "month-20260301T0000": {"usd": 3},
        "ever": {"usd": 3},
    }
    assert totals_of("label") == {"ever": {}}


def test_runs_share_a_row_of_daily_spend_within_a_batch_and_across_batches(database):
    first, second = (Need("writer", run=run, labels=ACME.labels) for run in "ab")
    add_up(
        (first, MONDAY, {"usd": 1}, {"calls": 1}),
        (second, MONDAY, {"usd": 2, "tokens": 5}, {"calls": 1, "input_tokens": 4}),
    )
    add_up((first, MONDAY, {"usd": 4}, {"calls": 1, "cache_read_tokens": 3}))
    row = DailySpend.objects.get()
    assert row.spent == {"usd": 7, "tokens": 5}
    assert (row.calls, row.input_tokens, row.cache_read_tokens) == (3, 4, 3)
    assert list(Label.objects.values_list("label_set", "value")) == [(row.label_set, "acme")]


def test_other_units_add_up_across_batches_and_can_come_to_nothing(database):
    add_up((ACME, MONDAY, {"usd": 1, "images": 2, "searches": 3}))
    add_up((ACME, MONDAY, {"usd": 1}))
    add_up((ACME, MONDAY, {"usd": 1, "images": 5, "searches": -3}))
    spent = [*totals_of("customer").values(), DailySpend.objects.get().spent]
    assert spent == [{"usd": 3, "images": 7}] * 5


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 1, 0), (1, 2, 0), (0, 2, 1)])
def test_the_first_and_latest_work_are_found_in_any_order(database, order):
    # SQLite compares times as text, and a whole second is written with no fraction.
    times = ["2026-03-09T12:00:00Z", "2026-03-09T12:00:00.25Z", "2026-03-09T12:00:00.5Z"]
    for place in order:
        add_up((ACME, times[place], {"usd": 1}))
    dated = Total.objects.filter(scope="customer").exclude(first_at=None, last_at=None)
    first, last = map(datetime.fromisoformat, times[::2])
    assert list(dated.values_list("period", "first_at", "last_at")) == [("ever", first, last)]


def test_a_total_that_a_transaction_has_read_gains_what_it_spends_later(database):
    with locked() as tx:
        for spent in (1, 2):
            tx.note_spend(ACME, tx.now, {"usd": 1})
            assert tx.total("ever/customer/acme").usd == spent


def test_a_backlog_of_many_sessions_is_added_up_in_short_transactions(agent, monkeypatch):
    monkeypatch.setattr(pending, "BATCH_SPENDS", 3)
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
    monkeypatch.setattr(pending, "BATCH_SPENDS", 3)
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
