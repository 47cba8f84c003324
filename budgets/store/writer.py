"""Group commit: one thread takes every waiting command, and commits them together."""

import asyncio
import logging
import queue
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any, Generic, TypeVar

from django.db import connection

from budgets.rules.errors import Rejected, Unavailable
from budgets.store.connections import DATABASE_AWAY, LOCK_SECONDS, use_writers_cache
from budgets.store.transaction import HotRows, Transaction, locked

T = TypeVar("T")

MAX_WAITING = 10_000
MAX_BATCH = 256
# Kept rows are dropped at this many, for the memory that they take, and at this age, because
# pruning does not tell of what it deletes.
MAX_KEPT_ROWS = 5000
KEEP_SECONDS = 60

log = logging.getLogger(__name__)
_this_thread = threading.local()


@dataclass(slots=True)
class Command(Generic[T]):
    """`apply` changes the transaction and returns the answer. It must be safe to commit twice.

    `prepare` says which rows will be needed, and yields before it looks at any. The commands of
    a batch are prepared in step, so that each table is read once for all of them.
    """

    apply: Callable[[Transaction], T]
    prepare: Callable[[Transaction], Iterable[None]] = lambda tx: ()

    def commit(self) -> T:
        """Run it now, alone."""
        with _locked() as tx:
            return self.apply(tx)


@contextmanager
def _locked() -> Iterator[Transaction]:
    """Starts from the rows of this thread's last commit, unless someone else has written since."""
    kept: HotRows | None = vars(_this_thread).pop("kept", None)
    if kept and (kept.size > MAX_KEPT_ROWS or time.monotonic() - kept.read_at > KEEP_SECONDS):
        kept = None
    with locked(kept) as tx:
        yield tx
    _this_thread.kept = tx.hot


def commit_all(
    commands: Sequence[Command[Any]], latecomers: Callable[[], list[Command[Any]]] = list
) -> list[Any]:
    """Each command's answer, or the exception that it failed with.

    `latecomers` gives the commands that came during the wait for the lock, which join the batch at
    its end. Without them, servers that take turns at the lock would each commit half as many.
    """
    was_connected = connection.connection is not None
    started = time.monotonic()
    try:
        with _locked() as tx:
            commands = [*commands, *latecomers()]
            for _ in zip_longest(*(command.prepare(tx) for command in commands)):
                pass
            return [_apply(command, tx) for command in commands]
    except DATABASE_AWAY as error:
        connection.close()
        # A connection that died while it was idle says nothing about the database now.
        if was_connected and time.monotonic() - started < 1:
            return commit_all(commands)
        log.error("Cannot write to the database: %s", error)
        return [Unavailable("The database cannot be written to.") for _ in commands]
    except Exception as error:
        if len(commands) == 1:
            return [error]
        return [commit_all([command])[0] for command in commands]


def _apply(command: Command[T], tx: Transaction) -> T | Rejected:
    try:
        return command.apply(tx)
    except Rejected as rejected:
        return rejected


@dataclass(slots=True)
class _Job:
    command: Command[Any]
    future: asyncio.Future[Any]
    queued_at: float


class Writer:
    """Commits the commands of one event loop's coroutines."""

    def __init__(self) -> None:
        self._jobs: queue.SimpleQueue[_Job | None] = queue.SimpleQueue()
        self._thread: threading.Thread | None = None
        # When a commit last failed, by the monotonic clock. None once a later one has succeeded.
        self.failed_at: float | None = None

    def start(self) -> None:
        loop = asyncio.get_running_loop()
        self._thread = threading.Thread(target=self._work, args=[loop], name="writer", daemon=True)
        self._thread.start()

    async def stop(self) -> None:
        """Commit what is waiting, then end."""
        if self._thread:
            self._jobs.put(None)
            await asyncio.to_thread(self._thread.join)

    def submit(self, command: Command[T]) -> asyncio.Future[T]:
        """The answer comes once it is on disk. Cancelling the wait does not cancel the command."""
        if self._jobs.qsize() >= MAX_WAITING:
            raise Unavailable("Too many requests are waiting.")
        future: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        self._jobs.put(_Job(command, future, time.monotonic()))
        return future

    def _work(self, loop: asyncio.AbstractEventLoop) -> None:
        use_writers_cache()
        while first := self._jobs.get():
            jobs, answers = self._commit_batch(first)
            self._note_health(answers[-1])
            loop.call_soon_threadsafe(_answer, jobs, answers)
        connection.close()

    def _commit_batch(self, first: _Job) -> tuple[list[_Job], list[Any]]:
        """The jobs that were taken, and their answers. One that has queued too long is not run."""
        jobs = [first, *self._take(MAX_BATCH - 1)]
        oldest = time.monotonic() - LOCK_SECONDS
        stale = [Unavailable("The database is too slow.") for job in jobs if job.queued_at < oldest]
        fresh = [job.command for job in jobs[len(stale) :]]

        def latecomers() -> list[Command[Any]]:
            late = self._take(MAX_BATCH - len(jobs))
            jobs.extend(late)
            return [job.command for job in late]

        return jobs, [*stale, *(commit_all(fresh, latecomers) if fresh else [])]

    def _take(self, most: int) -> list[_Job]:
        taken: list[_Job] = []
        while len(taken) < most and not self._jobs.empty():
            if (job := self._jobs.get()) is None:
                # The signal to stop is for `_work`.
                self._jobs.put(None)
                break
            taken.append(job)
        return taken

    def _note_health(self, answer: object) -> None:
        if isinstance(answer, Unavailable):
            self.failed_at = time.monotonic()
        elif not isinstance(answer, Exception):
            self.failed_at = None


def _answer(jobs: list[_Job], answers: list[Any]) -> None:
    for job, answer in zip(jobs, answers, strict=True):
        if job.future.done():
            continue
        if isinstance(answer, Exception):
            job.future.set_exception(answer)
        else:
            job.future.set_result(answer)


writer = Writer()
