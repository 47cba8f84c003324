"""The races that the lock decides, run with it and without it, to show that they can fail.

Each racer is held just before it writes, until the other has got as far or waits for the lock. To
take the lock away, the test drops what takes it from the racers' SQL.
"""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from django.db import connection

from budgets.maintenance import audit
from budgets.models import Raise
from budgets.rules.errors import Rejected
from hitl.approvals import answers
from tests.support.cast import Agent, budget, open_cards, set_limit

with_and_without = pytest.mark.parametrize("has_lock", [True, False], ids=["locked", "unlocked"])


def is_the_lock(sql):
    return sql == "BEGIN IMMEDIATE" or "FOR UPDATE" in sql


def race(first, second, has_lock):
    """Run `second` after `first` has read and decided, and before it has written anything."""
    first_has_read, second_is_done_or_waits = threading.Event(), threading.Event()

    def hold_before_writing(execute, sql, *rest):
        if sql.lstrip().startswith(("INSERT", "UPDATE", "EXECUTE")):
            first_has_read.set()
            assert second_is_done_or_waits.wait(30)
        return take_the_lock_or_not(execute, sql, *rest)

    def say_if_waiting(execute, sql, *rest):
        if has_lock and is_the_lock(sql):
            second_is_done_or_waits.set()
        return take_the_lock_or_not(execute, sql, *rest)

    def take_the_lock_or_not(execute, sql, *rest):
        if is_the_lock(sql) and not has_lock:
            # SQLite's lock is its transaction, so there each statement then commits by itself.
            sql = "SELECT 1" if sql.startswith("BEGIN") else sql.replace("FOR UPDATE", "")
        return execute(sql, *rest)

    def run(action, wrapper):
        connection.ensure_connection()
        with closing(connection), connection.execute_wrapper(wrapper):
            try:
                return action()
            except Rejected as rejected:
                return rejected.category
            finally:
                second_is_done_or_waits.set()

    with ThreadPoolExecutor(2) as threads:
        racers = [threads.submit(run, first, hold_before_writing)]
        assert first_has_read.wait(30), racers[0].result()
        racers.append(threads.submit(run, second, say_if_waiting))
        return [racer.result() for racer in racers]


@with_and_without
def test_two_turns_race_for_the_last_dollar(database, has_lock):
    agent = Agent()
    set_limit("brain total", 1)
    verdicts = race(lambda: agent.verdict(1), lambda: agent.verdict(1), has_lock)
    assert verdicts == ["admitted", "budget_busy" if has_lock else "admitted"]


@with_and_without
def test_two_settlements_race_for_one_total(database, has_lock):
    agent = Agent()
    set_limit("brain total", 100)
    turns = [agent.start(), agent.start()]
    race(lambda: agent.settle(turns[0], 1), lambda: agent.settle(turns[1], 2), has_lock)
    assert budget("brain total")["spent"] == ("3.00" if has_lock else "1.00")
    assert (audit.wrong_totals() == []) == has_lock


@with_and_without
def test_two_answers_race_for_one_card(owner, has_lock):
    set_limit("brain total", 1)
    Agent().ask(2)
    [card] = open_cards()

    def answer():
        return answers.answer(card.id, owner, "dashboard", "double").status

    assert race(answer, answer, has_lock) == ["raised", "already_decided" if has_lock else "raised"]
    assert Raise.objects.count() == (1 if has_lock else 2)
