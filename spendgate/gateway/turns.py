"""A call's turn: its admission, its lease while the provider works, and its end."""

import asyncio
import logging
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeVar
from urllib.parse import unquote_to_bytes

from pydantic import TypeAdapter, ValidationError
from starlette.requests import ClientDisconnect, Request

from budgets.models import Key, Turn
from budgets.pricing.prices import PriceList
from budgets.rules.amounts import DOLLAR_UNITS
from budgets.rules.costs import Cost
from budgets.rules.errors import Invalid, Rejected, Unavailable, suggestion
from budgets.rules.names import new_id
from budgets.rules.verdict import Balance
from budgets.runs import agent_actions, serializers
from budgets.store import config_cache
from budgets.store.transaction import Transaction
from budgets.store.writer import Command, writer
from budgets.turns import admission, settlement
from budgets.turns.types import Admitted, Ask, Refusal, Reservation
from spendgate.api.fields import Id, Lease, Name, Wait
from spendgate.gateway import clients, fitting, waiting_room
from spendgate.gateway.bodies import invalid
from spendgate.gateway.credentials import AGENT_KEY_HEADER
from spendgate.gateway.dialects.base import Call
from spendgate.gateway.fitting import Bounds
from spendgate.gateway.reservation import WorstCase
from spendgate.gateway.upstreams import Upstream
from spendgate.http.bodies import caller_left

T = TypeVar("T")

# A killed server's calls are charged their reservations when this runs out.
LEASE_SECONDS = 30
RENEW_SECONDS = 10
# How long a call queues for room that other calls have reserved. Most calls end well within this,
# and the SDKs wait 600 s for an answer.
BUSY_SECONDS = 240
# A coding agent's task ends when its retries run out, and a retry goes to the back of the queue.
CODING_AGENT_BUSY_SECONDS = 3600
# A caller that says how long it will wait queues for that long, but at least for this.
LEAST_BUSY_SECONDS = 10
RETRY_SECONDS = 0.5
# An answer waits this long for its cost to be on disk. After that, the writing goes on behind it.
WRITE_SECONDS = 2

_PREFIX = b"x-spendgate-"
_HEADERS: dict[str, TypeAdapter[Any]] = {
    **dict.fromkeys(("role", "scenario"), TypeAdapter(Name)),
    **dict.fromkeys(("run", "parent", "attempt"), TypeAdapter(Id)),
    **dict.fromkeys(("attended", "fit"), TypeAdapter(bool)),
    "wait": TypeAdapter(Wait),
    "lease": TypeAdapter(Lease),
}

log = logging.getLogger(__name__)
_writes: set[asyncio.Task[Any]] = set()


def options_of(request: Request) -> dict[str, Any]:
    """The X-Spendgate headers. A misspelt one is refused: its budget would be passed over."""
    options = {}
    for header, value in request.headers.raw:
        if not (header.startswith(_PREFIX) and value) or header == AGENT_KEY_HEADER.encode():
            continue
        name, field = header.removeprefix(_PREFIX).decode(), header.decode().title()
        if name not in _HEADERS:
            raise Invalid(f"is unknown. {suggestion(name, _HEADERS)}", field=field)
        try:
            options[name] = _HEADERS[name].validate_python(unquote_to_bytes(value).decode())
        except UnicodeDecodeError:
            raise Invalid("must be UTF-8, plain or percent-encoded", field=field) from None
        except ValidationError as errors:
            raise invalid(errors, field) from None
    return options


class OpenTurn:
    """Keeps its lease until it is settled or voided. Only the first of those counts."""

    def __init__(
        self, key: Key, turn: Turn, upstream: Upstream, worst: WorstCase, bounds: Bounds
    ) -> None:
        self.id, self.worst, self.bounds = turn.id, worst, bounds
        self._key, self._turn, self._upstream = key, turn, upstream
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

    def end(self, cost: Cost | None) -> None:
        """No cost means that the provider did no work."""
        if self._ending is None:
            self._renewal.cancel()
            if cost is None:
                command = settlement.void(None, self.id)
            else:
                command = settlement.settle(
                    None, self.id, replace(cost, fitted_cap=self.bounds.cap)
                )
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


class _Sizing:
    """Works out a call's reservation under the lock, from the rates and the room of that moment."""

    def __init__(self, upstream: Upstream, asked: WorstCase, *, may_fit: bool) -> None:
        self._upstream, self._asked, self._may_fit = upstream, asked, may_fit
        # The latest result, which is the one that an admitted turn has reserved.
        self.worst, self.bounds = asked, Bounds()
        self.has_run = False

    def __call__(self, tx: Transaction, balances: list[Balance]) -> Reservation:
        self._upstream.check_unchanged(tx)
        self.has_run = True
        prices = self._upstream.price_list(tx.config.rates, tx.now)
        if self._may_fit:
            self.worst, self.bounds = fitting.fit(self._asked, prices, balances)
        cost = self.worst.cost(prices)
        return Reservation(
            cost.amounts,
            free_of=self._upstream.free_of if cost.price else DOLLAR_UNITS,
            note=f"That rests on a guessed price. {cost.note}" if cost.guessed_model else "",
        )


async def admit(
    request: Request, key: Key, options: dict[str, Any], upstream: Upstream, call: Call
) -> OpenTurn | Refusal:
    wants_fit = options.get("fit", clients.is_coding_agent(request))
    sizing = _Sizing(upstream, call.worst, may_fit=wants_fit and call.apply_bounds is not None)
    ask = Ask(
        id=new_id(),
        kind="gateway",
        ttl=LEASE_SECONDS,
        charge_on_expiry=True,
        provider=upstream.provider,
        model=call.worst.model,
        fit=sizing,
        **{name: value for name, value in options.items() if name not in ("wait", "fit")},
    )
    try:
        answer = await _request_turn(request, key, ask, options, len(call.body))
    except (Unavailable, asyncio.CancelledError):
        # The turn may have been committed just before the database went away, or the server
        # stopped. Its call was never sent, so it must not be charged when its lease runs out.
        if sizing.has_run:
            _write(settlement.void(None, ask.id))
        raise
    if isinstance(answer, Refusal):
        return answer
    return OpenTurn(key, answer.turn, upstream, sizing.worst, sizing.bounds)


async def _request_turn(
    request: Request, key: Key, ask: Ask, options: dict[str, Any], size: int
) -> Admitted | Refusal:
    has_left = False

    async def notice_hang_up() -> None:
        nonlocal has_left
        await caller_left(request)
        has_left = True

    wait = options.get("wait", key.wait_seconds)
    with waiting_room.place_for(key.name, size) as may_wait:
        if may_wait:
            busy_wait = _busy_seconds(request, options)
            answer = await admission.request_turn(
                key, ask, wait, busy_wait=busy_wait, caller_left=notice_hang_up
            )
        else:
            answer = await admission.request_turn(key, ask)
    if has_left:
        raise ClientDisconnect
    if may_wait or isinstance(answer, Admitted) or answer.is_final or not (wait or answer.is_busy):
        return answer
    # It wanted to wait, so it gets an answer that its client will retry.
    category = answer.category if answer.is_busy else "too_many_requests"
    return replace(answer, category=category, message=f"{answer.message} {waiting_room.FULL}")


def _busy_seconds(request: Request, options: dict[str, Any]) -> float:
    if clients.is_coding_agent(request):
        return CODING_AGENT_BUSY_SECONDS
    return LEAST_BUSY_SECONDS if "wait" in options else BUSY_SECONDS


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
