"""An admitted call's turn: its lease while the provider works, and its end."""

import asyncio
import logging
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeVar

from budgets.models import Key, Turn
from budgets.pricing.prices import PriceList
from budgets.rules.costs import Cost
from budgets.rules.errors import Rejected, Unavailable
from budgets.runs import agent_actions, serializers
from budgets.store import config_cache
from budgets.store.transaction import Transaction
from budgets.store.writer import Command, writer
from budgets.turns import settlement
from spendgate.gateway.fitting import Bounds
from spendgate.gateway.reservation import WorstCase
from spendgate.gateway.upstreams import Upstream

T = TypeVar("T")

# A killed server's calls are charged their reservations when this runs out.
LEASE_SECONDS = 30
RENEW_SECONDS = 10
RETRY_SECONDS = 0.5
# An answer waits this long for its cost to be on disk. After that, the writing goes on behind it.
WRITE_SECONDS = 2

log = logging.getLogger(__name__)
_writes: set[asyncio.Task[Any]] = set()


class OpenTurn:
    """Keeps its lease until it is settled or voided. Only the first of those counts."""

    def __init__(
        self, key: Key, turn: Turn, upstream: Upstream, worst: WorstCase, bounds: Bounds
    ) -> None:
        self.id, self.worst, self.bounds = turn.id, worst, bounds
        self._key, self._turn, self._upstream = key, turn, upstream
        self.key_digest = key.digest
        self._ending: asyncio.Task[Any] | None = None
        self._renewal = asyncio.get_running_loop().call_later(RENEW_SECONDS, self._renew)

    @property
    def has_ended(self) -> bool:
        return self._ending is not None

    @property
    def prices(self) -> PriceList:
        """Its admission read the rates, so this process's copy is at least that new."""
        turn = self._turn
        prices = self._upstream.price_list(config_cache.latest().config.rates, turn.at, turn.model)
        return replace(prices, fallbacks=self.worst.alternatives)

    def end(self, cost: Cost | None, *, has_failed: bool = False) -> None:
        """No cost means that the provider did no work."""
        if self._ending is None:
            self._renewal.cancel()
            if cost is None:
                command = settlement.void(None, self.id, has_failed=has_failed)
            else:
                cost = replace(cost, fitted_cap=self.bounds.cap)
                command = settlement.settle(None, self.id, cost, has_failed=has_failed)
            self._ending = _write(command)

    async def written(self) -> None:
        if self._ending:
            await asyncio.wait([self._ending], timeout=WRITE_SECONDS)

    async def pause_for_credit(self) -> dict[str, Any] | None:
        """Returns the state of its run, if it has one."""
        turn = self._turn

        def pause(tx: Transaction) -> dict[str, Any]:
            run = agent_actions.pause_for_credit(tx, self._key, turn.run, turn.provider, None)
            return serializers.state(run)

        if not turn.run:
            return None
        done, _ = await asyncio.wait([_write(Command(pause))], timeout=WRITE_SECONDS)
        return done.pop().result() if done else None

    def _renew(self) -> None:
        self._renewal = asyncio.get_running_loop().call_later(RENEW_SECONDS, self._renew)
        # If the lease is lost, the turn is charged an estimate, which its settlement takes back.
        with suppress(Unavailable):
            renewed = writer.submit(settlement.extend(None, self.id, LEASE_SECONDS))
            renewed.add_done_callback(asyncio.Future.exception)


def void_if_opened(turn_id: str) -> None:
    """For a turn that may or may not have been committed, and whose call was never sent."""
    _write(settlement.void(None, turn_id))


async def finish_writing() -> None:
    """Before the server stops. A turn that is still not written is charged when its lease ends."""
    if _writes:
        await asyncio.wait(_writes, timeout=WRITE_SECONDS)


def _write(command: Command[T]) -> asyncio.Task[T | None]:
    """In a task of its own, which outlives the call and keeps trying while the database is away."""

    async def keep_trying() -> T | None:
        while True:
            try:
                return await writer.submit(command)
            except Unavailable:
                await asyncio.sleep(RETRY_SECONDS)
            except Rejected as rejected:
                # A turn whose admission was never committed has nothing to end.
                if rejected.category != "not_found":
                    log.warning("The end of a gateway call was not recorded: %s", rejected.message)
                return None

    task = asyncio.create_task(keep_trying())
    _writes.add(task)
    task.add_done_callback(_writes.discard)
    return task
