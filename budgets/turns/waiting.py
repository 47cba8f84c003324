"""Callers that wait for a turn. Each is one coroutine, and one loop watches for all of them."""

import asyncio
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from django.db.models import Max

from budgets.accounting.balances import balance_of
from budgets.models import Event, Key
from budgets.rules.errors import Unavailable
from budgets.rules.verdict import Balance, Verdict
from budgets.store.connections import in_thread
from budgets.store.transaction import read
from budgets.store.writer import writer
from budgets.turns import admission, settlement
from budgets.turns.types import Admitted, Ask, Refusal

MAX_WAITERS = 10_000
LOOK_SECONDS = 0.1
BUSY_LOOK_SECONDS = 0.02


async def admit(
    key: Key,
    ask: Ask,
    wait: float = 0,
    *,
    busy_wait: float = 0,
    caller_left: Callable[[], Awaitable[object]] | None = None,
) -> Admitted | Refusal:
    """Ask for a turn, and wait up to `wait` seconds for a refusal to lift.

    A busy budget is waited for up to `busy_wait`, if that is longer. `caller_left` returns when
    nobody is listening any more, which ends the wait and leaves nothing reserved.
    """
    started = time.monotonic()
    will_wait, has_asked, left = wait > 0, False, None
    try:
        while True:
            command = admission.admit(key, ask, will_wait=will_wait, has_asked=has_asked)
            answer = await writer.submit(command)
            if isinstance(answer, Admitted):
                if left and left.done():
                    await writer.submit(settlement.void(None, ask.id))
                return answer
            is_busy = answer.category == Verdict.BUSY.value
            remaining = started + (max(wait, busy_wait) if is_busy else wait) - time.monotonic()
            if answer.is_final or not (will_wait or (is_busy and remaining > 0)):
                return answer
            has_asked = has_asked or not is_busy
            left = left or asyncio.ensure_future(caller_left() if caller_left else asyncio.Future())
            await watch.until_change(answer, remaining, left)
            if left.done():
                return answer
            will_wait = time.monotonic() < started + wait and not watch.is_closed
            busy_wait = 0 if watch.is_closed else busy_wait
            wait = wait if will_wait else 0
    finally:
        if left:
            left.cancel()


@dataclass(eq=False)
class _Waiter:
    """Waits for a refusal to lift, or else for an event after a cursor."""

    refusal: Refusal | None = None
    cursor: int = 0
    woken: asyncio.Future[None] = field(default_factory=asyncio.Future)

    @property
    def needs_room(self) -> bool:
        """Whether another turn's end could admit it, with no decision by anyone."""
        balances = self.refusal.balances if self.refusal else []
        return any(s.verdict is Verdict.BUSY or s.held for s in balances)


class Watch:
    """Looks at the database while anyone waits, so it also sees what other processes do."""

    def __init__(self) -> None:
        self.is_closed = False
        self._waiters: dict[_Waiter, bool] = {}
        self._task: asyncio.Task[None] | None = None

    def __len__(self) -> int:
        return len(self._waiters)

    async def until_change(
        self, refusal: Refusal, seconds: float, left: asyncio.Future[object]
    ) -> None:
        await self._wait(_Waiter(refusal), seconds, left)

    async def until_event_after(self, cursor: int, seconds: float) -> None:
        await self._wait(_Waiter(cursor=cursor), seconds)

    def close(self) -> None:
        """End every wait now, as if its time were up."""
        self.is_closed = True
        _wake(list(self._waiters))

    async def _wait(self, waiter: _Waiter, seconds: float, *others: asyncio.Future[object]) -> None:
        if len(self._waiters) >= MAX_WAITERS:
            raise Unavailable("Too many callers are waiting.")
        if self.is_closed or seconds <= 0:
            return
        self._waiters[waiter] = waiter.needs_room
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._look())
        try:
            futures: list[asyncio.Future[Any]] = [waiter.woken, *others]
            await asyncio.wait(futures, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
        finally:
            del self._waiters[waiter]

    async def _look(self) -> None:
        took = 0.0
        while self._waiters:
            pause = BUSY_LOOK_SECONDS if any(self._waiters.values()) else LOOK_SECONDS
            # However many wait, looking takes a small share of the process's time.
            await asyncio.sleep(min(max(pause, took * 8), 0.5))
            with suppress(Unavailable):
                due, took = await in_thread(_due, dict(self._waiters))
                _wake(due)


def _wake(waiters: list[_Waiter]) -> None:
    for waiter in waiters:
        if not waiter.woken.done():
            waiter.woken.set_result(None)


def _due(waiters: dict[_Waiter, bool]) -> tuple[list[_Waiter], float]:
    """The waiters that should ask again, and the processor time it took to find them."""
    started, tx = time.thread_time(), read()
    due, in_line, newest = [], [], None
    for waiter, needs_room in waiters.items():
        if waiter.refusal is None:
            newest = Event.objects.aggregate(id=Max("id"))["id"] or 0 if newest is None else newest
            due += [waiter] * (newest > waiter.cursor)
        elif waiter.refusal.decisions != tx.brain.decisions or tx.calendar.unstored:
            due.append(waiter)
        elif needs_room:
            in_line.append((waiter, waiter.refusal.balances))
    budgets = {s.budget: s.total_key for _, balances in in_line for s in balances}
    tx.totals.want(*budgets.values())
    tx.runs.want(*(budget.run for budget in budgets))
    fresh = {budget: balance_of(tx, budget) for budget in budgets}
    # Oldest first, and only as many as there is room for.
    promised: Counter[object] = Counter()
    for waiter, balances in in_line:
        now = [_as_of(was, fresh[was.budget], promised[was.budget]) for was in balances]
        verdicts = [balance.verdict for balance in now]
        if all(verdict is Verdict.FITS for verdict in verdicts):
            promised.update({balance.budget: balance.asked for balance in balances})
            due.append(waiter)
        elif (Verdict.REFUSED in verdicts) != (balances[0].verdict is Verdict.REFUSED):
            due.append(waiter)
    return due, time.thread_time() - started


def _as_of(was: Balance, now: Balance | None, promised: int) -> Balance:
    now = now or was
    held = min(was.held, now.reserved)
    return replace(now, asked=was.asked, held=held, reserved=now.reserved + promised)


watch = Watch()
