import asyncio
import threading

from django.db import connection

from budgets.store import writer as module
from budgets.store.transaction import locked
from budgets.store.writer import Command, Writer


def run(play):
    """In a thread, because the browser's tests may have left an event loop in this one."""
    results = []

    def in_own_loop():
        results.append(asyncio.run(play()))
        connection.close()

    thread = threading.Thread(target=in_own_loop)
    thread.start()
    thread.join()
    return results[0]


def test_commands_that_come_during_the_wait_for_the_lock_share_one_commit(database, monkeypatch):
    is_waiting = threading.Event()

    def noticed(kept):
        is_waiting.set()
        return locked(kept)

    monkeypatch.setattr(module, "locked", noticed)

    async def play():
        writer = Writer()
        writer.start()
        with locked():
            first = writer.submit(Command(lambda tx: ("first", tx)))
            assert is_waiting.wait(10)
            late = writer.submit(Command(lambda tx: ("late", tx)))
        answers = await asyncio.gather(first, late)
        await writer.stop()
        return answers

    (first, first_tx), (late, late_tx) = run(play)
    assert (first, late) == ("first", "late")
    assert first_tx is late_tx


def test_stopping_commits_everything_that_waits(database, monkeypatch):
    monkeypatch.setattr(module, "MAX_BATCH", 3)

    async def play():
        writer = Writer()
        writer.start()
        waiting = [writer.submit(Command(lambda tx, n=n: n)) for n in range(10)]
        await writer.stop()
        return [future.result() for future in waiting]

    assert run(play) == list(range(10))
