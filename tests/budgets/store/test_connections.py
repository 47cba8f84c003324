"""Threads take turns at the lock, and coroutines share their reads."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from django.db import OperationalError, connection

from budgets.rules.errors import Unavailable
from budgets.store import connections
from budgets.store.connections import SharedRead
from budgets.store.transaction import locked
from tests.budgets.store.test_writer import run
from tests.support.programs import eventually


@pytest.mark.only_sqlite
def test_work_in_batches_lets_a_waiting_thread_in_between(database, monkeypatch):
    monkeypatch.setattr(connections, "GIVE_WAY_SECONDS", 30)
    order = []

    def admit():
        with closing(connection), locked():
            order.append("admission")

    for _ in range(5):
        waiting = threading.Thread(target=admit)
        with locked():
            waiting.start()
            eventually(lambda: connections._locked_out)
        with locked():
            order.append("next batch")
        waiting.join()
    assert order == ["admission", "next batch"] * 5


@pytest.fixture
def busy(database, monkeypatch):
    """Until this event is set, no read gets a thread."""
    is_free = threading.Event()
    with ThreadPoolExecutor(1) as threads:
        monkeypatch.setattr(connections, "_threads", threads)
        threads.submit(is_free.wait)
        yield is_free
        is_free.set()


def test_those_who_ask_before_a_read_begins_share_it_though_one_gives_up(busy):
    read = SharedRead(sorted)

    async def play():
        first, impatient, last = (read.including([key]) for key in "abc")
        impatient.cancel()
        await asyncio.sleep(0)
        busy.set()
        return await first, await last, await read.including(["d"])

    assert run(play) == (["a", "b", "c"], ["a", "b", "c"], ["d"])


def test_one_who_asks_during_a_read_gets_a_new_one(database):
    has_begun, may_end = threading.Event(), threading.Event()

    def load(keys):
        has_begun.set()
        assert may_end.wait(10)
        return keys

    read = SharedRead(load)

    async def play():
        early = read.including(["a"])
        assert has_begun.wait(10)
        late = read.including(["b"])
        may_end.set()
        return await early, await late

    assert run(play) == ({"a"}, {"b"})


def test_a_read_that_fails_tells_all_who_share_it_and_no_later_one(busy):
    def load(keys):
        if "a" in keys:
            raise OperationalError
        return keys

    read = SharedRead(load)

    async def play():
        asked = [read.including([key]) for key in "ab"]
        busy.set()
        return await asyncio.gather(*asked, return_exceptions=True), await read.including(["c"])

    errors, later = run(play)
    assert ([type(error) for error in errors], later) == ([Unavailable] * 2, {"c"})
