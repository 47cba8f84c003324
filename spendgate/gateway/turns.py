"""A call's turn: its admission, its lease while the provider works, and its end."""

import asyncio
import logging
from contextlib import suppress
from typing import Any, TypeVar
from urllib.parse import unquote_to_bytes

from pydantic import TypeAdapter, ValidationError
from starlette.requests import ClientDisconnect, Request

from budgets.models import Key, Turn
from budgets.pricing.prices import PriceList
from budgets.rules.costs import Cost
from budgets.rules.errors import Invalid, Rejected, Unavailable, suggestion
from budgets.rules.names import new_id
from budgets.rules.verdict import Balance
from budgets.runs import agent_actions, serializers
from budgets.store import config_cache
from budgets.store.transaction import Transaction
from budgets.store.writer import Command, writer
from budgets.turns import admission, settlement
from budgets.turns.types import Ask, Refusal, Reservation
from spendgate.api.fields import Id, Lease, Name, Wait
from spendgate.gateway.bodies import invalid
from spendgate.gateway.credentials import AGENT_KEY_HEADER
from spendgate.gateway.reservation import WorstCase
from spendgate.gateway.upstreams import Upstream
from spendgate.http.bodies import caller_left

T = TypeVar("T")

# A killed server's calls are charged their reservations when this runs out.
LEASE_SECONDS = 30
RENEW_SECONDS = 10
BUSY_SECONDS = 10
RETRY_SECONDS = 0.5
# An answer waits this long for its cost to be on disk. After that, the writing goes on behind it.
WRITE_SECONDS = 2

_PREFIX = b"x-spendgate-"
_HEADERS: dict[str, TypeAdapter[Any]] = {
    **dict.fromkeys(("role", "scenario"), TypeAdapter(Name)),
    **dict.fromkeys(("run", "parent", "attempt"), TypeAdapter(Id)),
    "attended": TypeAdapter(bool),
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

    def __init__(self, key: Key, turn: Turn, upstream: Upstream, worst: WorstCase) -> None:
        self.id, self.worst = turn.id, worst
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
        return self._upstream.price_list(config_cache.latest().config.rates, turn.at, turn.model)

    def end(self, cost: Cost | None) -> None:
        """No cost means that the provider did no work."""
        if self._ending is None:
            self._renewal.cancel()
            self._ending = _write(
                settlement.settle(None, self.id, cost) if cost else settlement.void(None, self.id)
            )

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


async def admit(
    request: Request, key: Key, options: dict[str, Any], upstream: Upstream, worst: WorstCase
) -> OpenTurn | Refusal:
    has_left = False

    def reserve(tx: Transaction, balances: list[Balance]) -> Reservation:
        upstream.check_unchanged(tx)
        amounts = worst.cost(upstream.price_list(tx.config.rates, tx.now)).amounts
        return Reservation(amounts, free_of=upstream.free_of)

    async def notice_hang_up() -> None:
        nonlocal has_left
        await caller_left(request)
        has_left = True

    ask = Ask(
        id=new_id(),
        kind="gateway",
        ttl=LEASE_SECONDS,
        charge_on_expiry=True,
        provider=upstream.provider,
        model=worst.model,
        fit=reserve,
        **{name: value for name, value in options.items() if name != "wait"},
    )
    wait = options.get("wait", key.wait_seconds)
    answer = await admission.request_turn(
        key, ask, wait, busy_wait=BUSY_SECONDS, caller_left=notice_hang_up
    )
    if isinstance(answer, Refusal):
        return answer
    if has_left:
        raise ClientDisconnect
    return OpenTurn(key, answer.turn, upstream, worst)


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
                log.warning("The end of a gateway call was not recorded: %s", rejected.message)
                return None

    task = asyncio.create_task(keep_trying())
    _writes.add(task)
    task.add_done_callback(_writes.discard)
    return task
