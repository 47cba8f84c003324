"""How threads and coroutines reach the database."""

import asyncio
import sqlite3
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any, Generic, ParamSpec, TypeVar

from django.db import (
    InterfaceError,
    InternalError,
    OperationalError,
    close_old_connections,
    connection,
)
from django.db.backends.base.base import BaseDatabaseWrapper

from budgets.rules.errors import Unavailable
from budgets.store import checkpoints
from budgets.store.peers import peers

P = ParamSpec("P")
T = TypeVar("T")

LOCK_SECONDS = 10
GIVE_WAY_SECONDS = 0.05
PAUSE_SECONDS = 0.01
# PostgreSQL's "read-only transaction" and "idle in transaction" are internal errors.
DATABASE_AWAY = (OperationalError, InterfaceError, InternalError)

_SQLITE_PRAGMAS = (
    "journal_mode = WAL",
    "synchronous = FULL",
    "fullfsync = ON",
    *checkpoints.PRAGMAS,
)
# Every thread has a cache of its own, which any other thread's write empties. So a large one pays
# only in the thread that does most of the writing, where it must hold a whole batch's pages.
_CACHE_KB, _WRITERS_CACHE_KB = 512, 4096
_cache_kb = ContextVar("cache_kb", default=_CACHE_KB)
_threads = ThreadPoolExecutor(max_workers=6, thread_name_prefix="database")
_locked_out: set[int] = set()


def prepare_sqlite(connection: BaseDatabaseWrapper, **_: object) -> None:
    if connection.vendor != "sqlite":
        return
    if _retry_while_locked not in connection.execute_wrappers:
        connection.execute_wrappers[:0] = [_retry_while_locked, checkpoints.before_writing]
    with connection.cursor() as cursor:
        for pragma in (*_SQLITE_PRAGMAS, f"cache_size = -{_cache_kb.get()}"):
            cursor.execute(f"PRAGMA {pragma}")


def use_writers_cache() -> None:
    """Call it before this thread first connects."""
    _cache_kb.set(_WRITERS_CACHE_KB)


def _retry_while_locked(execute: Callable[..., Any], *statement: Any) -> Any:
    # SQLite's own busy handler backs off so far that a busy writer starves everyone else.
    deadline, thread = time.monotonic() + LOCK_SECONDS, threading.get_ident()
    try:
        while True:
            try:
                return execute(*statement)
            except OperationalError as error:
                code = getattr(error.__cause__, "sqlite_errorcode", 0)
                if code & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
                _locked_out.add(thread)
                peers.mark_locked_out(True)
                time.sleep(0.001)
    finally:
        if thread in _locked_out:
            _locked_out.remove(thread)
            peers.mark_locked_out(bool(_locked_out))


def give_way() -> None:
    """Let the server's threads that wait for SQLite's lock go first.

    That lock has no queue, so work in batches would otherwise win it back every time.
    """
    deadline = time.monotonic() + GIVE_WAY_SECONDS
    while (_locked_out or peers.is_another_locked_out()) and time.monotonic() < deadline:
        time.sleep(0.001)


def pause_between_batches() -> None:
    """For work that a command or a worker may do. Neither can see a server wait for the lock."""
    time.sleep(PAUSE_SECONDS)


@contextmanager
def snapshot() -> Iterator[None]:
    """Reads inside see one moment of the database, and keep no writer waiting."""
    if connection.in_atomic_block:
        yield
        return
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("BEGIN DEFERRED")
        else:
            cursor.execute("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
            cursor.execute("SET LOCAL idle_in_transaction_session_timeout = 0")
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


async def in_thread(function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Run database code from a coroutine, on one of a few threads that keep their connections."""
    work = partial(function, *args, **kwargs)
    return await asyncio.get_running_loop().run_in_executor(_threads, _connected, work)


class SharedRead(Generic[T]):
    """Like `in_thread`, but those who ask while a read waits for its thread share its query.

    No task stands between the thread and the callers. Each would cost them a round of the event
    loop, and with hundreds of streams open, a round takes far longer than the query.
    """

    def __init__(self, load: Callable[[set[str]], T]) -> None:
        self._load = load
        self._lock = threading.Lock()
        self._keys: set[str] = set()
        self._next: Future[T] | None = None

    def including(self, keys: Iterable[str]) -> asyncio.Future[T]:
        """What is loaded for these keys and perhaps others, by a query that has yet to begin."""
        with self._lock:
            self._keys.update(keys)
            if self._next is None:
                result: Future[T] = Future()
                # From here on, a caller that is cancelled cannot cancel it for the others.
                result.set_running_or_notify_cancel()
                _threads.submit(self._read, result)
                self._next = result
            return asyncio.wrap_future(self._next)

    def _read(self, result: Future[T]) -> None:
        with self._lock:
            keys, self._keys, self._next = self._keys, set(), None
        try:
            result.set_result(_connected(partial(self._load, keys)))
        except Exception as error:
            result.set_exception(error)


def _connected(work: Callable[[], T]) -> T:
    close_old_connections()
    try:
        return work()
    except DATABASE_AWAY as error:
        connection.close()
        raise Unavailable("The database is not answering.") from error
