"""The queue of callers that wait for a turn or for an event.

Each caller is one coroutine. One loop watches the database for all of them, so it also sees what
other processes do, and wakes only those whose answer would be different now. The
processes of one server tell each other who waits for room, so that they keep one order.
"""

import asyncio
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple

from msgspec.structs import replace

from budgets.access import keys
from budgets.accounting import events
from budgets.accounting.balances import balances_of
from budgets.approvals import incidents
from budgets.rules.errors import Rejected, Unavailable
from budgets.rules.labels import TEAM
from budgets.rules.limits import Budget
from budgets.rules.verdict import Balance, Verdict
from budgets.runs import holds
from budgets.store.connections import in_thread
from budgets.store.peers import peers
from budgets.store.transaction import Transaction, read
from budgets.turns.types import Refusal

MAX_WAITERS = 10_000
# However many others wait, each key has this many places, so that no key can shut out another.
PLACES_PER_KEY = 100
LOOK_SECONDS = 0.1
BUSY_LOOK_SECONDS = 0.02
# A caller that would fit lets earlier ones go first for this long. Without an end, one large
# turn that waits for a long lease would hold up every small one.
GIVE_WAY_SECONDS = 60
# The other processes hear of changes after this long, and of this much of the queue's front.
TELL_SECONDS = 0.005
MAX_TOLD = 200


@dataclass(eq=False)
class Waiter:
    """A caller's place in the queue, which it keeps while it asks again."""

    since: float = field(default_factory=time.monotonic)
    refusal: Refusal | None = None
    # `Brain.decisions` when the refusal was last found to hold.
    decisions: int = 0
    woken: asyncio.Future[None] = field(default_factory=asyncio.Future)

    @property
    def needs_room(self) -> bool:
        """Whether another turn's end could admit it, with no decision by anyone."""
        refusal = self.refusal
        return bool(refusal and (refusal.is_busy or any(b.held for b in refusal.balances)))

    @property
    def wanted(self) -> dict[Budget, int]:
        """The room that it waits for in each busy budget."""
        if self.refusal and self.refusal.is_busy:
            return {balance.budget: balance.asked for balance in self.refusal.balances}
        return {}


class _Note(NamedTuple):
    """What a process tells the others of its queue."""

    callers: int
    # Since when a caller has waited for room, in which budget, and for how much.
    front: list[tuple[float, Budget, int]]
    queued: Counter[Budget]


class Watch:
    def __init__(self) -> None:
        self.is_closed = False
        # Oldest first, each with its `needs_room`.
        self._waiters: dict[Waiter, bool] = {}
        self._places: Counter[str] = Counter()
        self._queued: Counter[Budget] = Counter()
        # Those who wait for an event: the future that wakes each, and its cursor.
        self._readers: dict[asyncio.Future[None], int] = {}
        self._task: asyncio.Task[None] | None = None
        self._will_tell = False

    def __len__(self) -> int:
        return len(self._waiters) + len(self._readers)

    def callers_at_server(self) -> int:
        return len(self) + sum(note.callers for note in peers.notes())

    def queued_amounts(self) -> dict[Budget, int]:
        """The room that callers of this server are waiting for."""
        return dict(sum((note.queued for note in peers.notes()), self._queued))

    @contextmanager
    def place_in_queue(self) -> Iterator[Waiter]:
        waiter = Waiter()
        try:
            yield waiter
        finally:
            if waiter.refusal:
                del self._waiters[waiter]
                self._places[waiter.refusal.key.digest] -= 1
                self._queued -= Counter(waiter.wanted)
                self._tell_soon()

    async def until_change(
        self, refusal: Refusal, seconds: float, left: asyncio.Future[object], waiter: Waiter
    ) -> None:
        """Returns when it is worth asking again, the time is up, or the caller has `left`."""
        if self.is_closed or seconds <= 0:
            return
        if waiter.refusal is None:
            is_full = len(self._waiters) >= MAX_WAITERS
            if is_full and self._places[refusal.key.digest] >= PLACES_PER_KEY:
                raise Unavailable("Too many callers are waiting.")
            self._places[refusal.key.digest] += 1
        self._queued.subtract(waiter.wanted)
        waiter.refusal, waiter.decisions = refusal, refusal.decisions
        self._queued.update(waiter.wanted)
        self._waiters[waiter] = waiter.needs_room
        waiter.woken = asyncio.Future()
        await self._sleep(seconds, waiter.woken, left)

    async def until_event_after(self, cursor: int, seconds: float) -> None:
        if len(self._readers) >= MAX_WAITERS:
            # The caller looks again, so a full queue only makes it poll.
            await asyncio.sleep(min(seconds, 1))
        elif not self.is_closed and seconds > 0:
            woken: asyncio.Future[None] = asyncio.Future()
            self._readers[woken] = cursor
            try:
                await self._sleep(seconds, woken)
            finally:
                del self._readers[woken]
                self._tell_soon()

    def close(self) -> None:
        """End every wait now, because the server is stopping."""
        self.is_closed = True
        _wake([*(waiter.woken for waiter in self._waiters), *self._readers])

    def check_open(self) -> None:
        """A caller whose wait is cut short must try again, since an owner may still say yes."""
        if self.is_closed:
            raise Unavailable("The server is stopping.")

    async def _sleep(self, seconds: float, *futures: asyncio.Future[Any]) -> None:
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._keep_looking())
        self._tell_soon()
        await asyncio.wait(futures, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)

    def _tell_soon(self) -> None:
        if peers.count > 1 and not self._will_tell:
            self._will_tell = True
            asyncio.get_running_loop().call_later(TELL_SECONDS, self._tell)

    def _tell(self) -> None:
        self._will_tell = False
        for_room = (waiter for waiter, needs_room in self._waiters.items() if needs_room)
        wants = ((waiter.since, *want) for waiter in for_room for want in waiter.wanted.items())
        note = _Note(len(self), list(islice(wants, MAX_TOLD)), Counter())
        for _, budget, amount in note.front:
            note.queued[budget] += amount
        peers.tell(note)

    async def _keep_looking(self) -> None:
        took = 0.0
        while len(self):
            pause = BUSY_LOOK_SECONDS if any(self._waiters.values()) else LOOK_SECONDS
            # However many wait, looking takes a small share of the process's time.
            await asyncio.sleep(min(max(pause, took * 8), 0.5))
            with suppress(Unavailable):
                due, took = await in_thread(_look, dict(self._waiters), dict(self._readers))
                _wake(due)


def _wake(futures: list[asyncio.Future[None]]) -> None:
    for future in futures:
        if not future.done():
            future.set_result(None)


def _look(
    waiters: dict[Waiter, bool], readers: dict[asyncio.Future[None], int]
) -> tuple[list[asyncio.Future[None]], float]:
    """Who should ask again, oldest first, and the processor time that it took to find them."""
    started, tx = time.thread_time(), read()
    if tx.calendar.unstored:
        # A window has turned, and nobody has written since.
        due = [waiter.woken for waiter in waiters]
    else:
        decisions = tx.brain.decisions
        in_doubt = [
            w for w, needs_room in waiters.items() if needs_room or w.decisions != decisions
        ]
        due = [waiter.woken for waiter in _due(tx, in_doubt)]
    if readers:
        newest = events.newest_id()
        due += [woken for woken, cursor in readers.items() if newest > cursor]
    return due, time.thread_time() - started


def _due(tx: Transaction, waiters: list[Waiter]) -> Iterator[Waiter]:
    refusals = {waiter: waiter.refusal for waiter in waiters if waiter.refusal}
    budgets = {balance.budget for refusal in refusals.values() for balance in refusal.balances}
    tx.runs.want(*(refusal.run["id"] for refusal in refusals.values() if refusal.run))
    present = balances_of(tx, budgets)
    tx.cards.want(*(incidents.latest_id(tx, balance) for balance in present.values()))

    # The room wanted by earlier waiters: those that go on now, and those that still wait.
    promised: Counter[Budget] = Counter()
    ahead: Counter[Budget] = Counter()
    elsewhere = sorted((want for note in peers.notes() for want in note.front), reverse=True)
    for waiter, refusal in refusals.items():
        while elsewhere and elsewhere[-1][0] < waiter.since:
            _, budget, amount = elsewhere.pop()
            ahead[budget] += amount
        if _has_news(tx, waiter, refusal, present):
            yield waiter
            continue
        waiter.decisions = tx.brain.decisions
        gives_way = time.monotonic() < waiter.since + GIVE_WAY_SECONDS
        verdicts = set()
        for was in refusal.balances:
            queued = promised[was.budget]
            if gives_way and not was.held:
                queued += ahead[was.budget]
            verdicts.add(_verdict_now(was, present[was.budget], queued))
        if verdicts == {Verdict.FITS}:
            promised.update({balance.budget: balance.asked for balance in refusal.balances})
            yield waiter
        elif verdicts and (Verdict.REFUSED in verdicts) == refusal.is_busy:
            # It was busy and needs a card now, or it was refused and only has to queue.
            yield waiter
        else:
            ahead.update(waiter.wanted)


def _has_news(
    tx: Transaction, waiter: Waiter, refusal: Refusal, present: dict[Budget, Balance]
) -> bool:
    """Whether anything but the amounts in its budgets has changed for this waiter."""
    if any(balance.budget not in present for balance in refusal.balances):
        return True
    if waiter.decisions == tx.brain.decisions:
        return False
    try:
        key = keys.live(tx, refusal.key)
    except Rejected:
        return True
    if key.holder and refusal.need and refusal.need.labels.get(TEAM) != key.labels.get(TEAM):
        return True
    if refusal.priced_at and refusal.priced_at != tx.brain.revision:
        return True
    hold = holds.firm(tx, refusal.need) if refusal.need else None
    if (hold.reason if hold else "") != refusal.held_by:
        return True
    run = tx.runs.get(refusal.run["id"]) if refusal.run else None
    if refusal.run and (not run or run.revision != refusal.run["revision"]):
        return True
    for balance, entry in zip(refusal.balances, refusal.budgets, strict=True):
        incident, was = incidents.current(tx, present[balance.budget]), entry["card"]
        if (incident and (incident.id, incident.status)) != (was and (was["id"], was["status"])):
            return True
    return False


def _verdict_now(was: Balance, now: Balance, queued: int) -> Verdict:
    held = min(was.held, now.reserved)
    return replace(now, asked=was.asked, held=held, queued=queued, is_free=was.is_free).verdict


watch = Watch()
