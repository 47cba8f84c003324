"""One turn, from its admission to its settlement."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from typing import Any, Literal, TypedDict, Unpack

from spendgate_client import _costs, _providers
from spendgate_client._background import log
from spendgate_client._blocking import Blocking, blocking
from spendgate_client._connection import Connection
from spendgate_client._costs import Amount, CostOptions
from spendgate_client._errors import BudgetRefused, SpendgateError, Unavailable
from spendgate_client._http import Json, Request, escaped, new_id

DEFAULT_TTL = 60


class TurnOptions(TypedDict, total=False):
    id: str | None
    role: str | None
    scenario: str | None
    run: str | None
    parent: str | None
    kind: str | None
    labels: dict[str, str] | None
    fingerprint: str | None
    attended: bool
    attempt: str | None
    reserve: Amount | Mapping[str, Amount] | None
    max_usd: Amount | None
    wait: float | None
    ttl: int | None
    on_expiry: Literal["free", "charge"]


class AsyncTurn:
    def __init__(self, connection: Connection, turn: Json, *, is_admitted: bool) -> None:
        self.id: str = turn["id"]
        self.input: list[Any] = turn.get("input", [])
        self.budget_exceeded = False
        self._connection = connection
        self._reserved: dict[str, str] = turn["reserve"]
        self._names = {name: turn.get(name) for name in ("role", "scenario", "run", "kind")}
        # The server answers with the key's name among them, and takes it from no caller.
        labels = {n: value for n, value in (turn.get("labels") or {}).items() if n != "key"}
        self._names["labels"] = labels or None
        self._is_admitted = is_admitted
        self._is_open = True

    async def settle(self, response: object = None, **cost: Unpack[CostOptions]) -> None:
        """Record a cost, and free the reservation. Each further call records further spend."""
        await self._settle(_costs.settlement_fields(response, cost))

    async def void(self) -> None:
        """Free the reservation of a turn that never ran."""
        self._is_open = False
        if self._is_admitted:
            await self._connection.report(_request_to(self.id, "void"))

    async def _settle(self, cost: Json) -> None:
        """The first cost settles the turn. Any other is sent as spend with no turn."""
        was_open, self._is_open = self._is_open, False
        usage = Request("/usage", {"id": new_id(), **self._names, **cost})
        if not self._is_admitted:
            self._connection.background.send_later(usage)
            return
        try:
            request = _request_to(self.id, "settle", cost) if was_open else usage
            answer = await self._connection.report(request) or {}
        except SpendgateError:
            self._is_open = was_open
            raise
        self.budget_exceeded = answer.get("budget_exceeded", self.budget_exceeded)

    async def _close(self, error: BaseException | None) -> None:
        """A turn that has not said what it cost is charged its reservation, unless it never ran."""
        if not self._is_open:
            return
        causes = _providers.causes_of(error) if error else ()
        try:
            if any(isinstance(c, BudgetRefused) or _providers.was_rejected(c) for c in causes):
                await self.void()
            else:
                await self._settle(_costs.reservation_as_estimate(self._reserved))
        except SpendgateError as failure:
            log.error("Turn %s was not settled: %s", self.id, failure)


class Turn(Blocking[AsyncTurn]):
    @property
    def id(self) -> str:
        return self._inner.id

    @property
    def input(self) -> list[Any]:
        return self._inner.input

    @property
    def budget_exceeded(self) -> bool:
        return self._inner.budget_exceeded

    settle = blocking(AsyncTurn.settle)
    void = blocking(AsyncTurn.void)


@asynccontextmanager
async def open_turn(connection: Connection, ask: Json) -> AsyncIterator[AsyncTurn | BudgetRefused]:
    """Ask for a turn, keep its lease alive during the block, and close it afterwards."""
    ask = {"on_expiry": "charge", **ask}
    ask |= {
        "id": ask.get("id") or new_id(),
        "ttl": ask.get("ttl") or DEFAULT_TTL,
        "reserve": _costs.by_unit(ask.get("reserve")),
        "max_usd": _costs.to_text(ask.get("max_usd")),
    }
    turn = await _admit(connection, ask)
    if isinstance(turn, BudgetRefused):
        yield turn
        return
    with connection.background.renewing(
        _request_to(turn.id, "extend", {"ttl": ask["ttl"]}), ask["ttl"]
    ):
        try:
            yield turn
        except BaseException as error:
            await turn._close(error)
            raise
        await turn._close(None)


async def _admit(connection: Connection, ask: Json) -> AsyncTurn | BudgetRefused:
    try:
        answer = await connection.request(Request("/turns", ask))
    except BudgetRefused as refusal:
        return refusal
    except (Unavailable, asyncio.CancelledError, KeyboardInterrupt) as error:
        # The turn may have been admitted, with the answer lost on its way here.
        connection.background.send_later(_request_to(ask["id"], "void"))
        if not (connection.fail_open and isinstance(error, Unavailable)):
            raise
        log.warning("A turn goes ahead unchecked. %s", error)
        return AsyncTurn(connection, ask, is_admitted=False)
    # A repeated id is answered with the earlier turn, which holds no reservation once it has ended.
    if answer["state"] != "open":
        message = f'Turn "{answer["id"]}" is {answer["state"]}. A new turn needs a new id.'
        raise SpendgateError(message, "conflict", "id")
    return AsyncTurn(connection, ask | answer, is_admitted=True)


def _request_to(turn_id: str, action: str, fields: Json | None = None) -> Request:
    return Request(f"/turns/{escaped(turn_id)}/{action}", fields or {})
