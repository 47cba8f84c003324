"""The ways to spend, which a client and a run both offer. A run fills in its own names."""

from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, AbstractContextManager, asynccontextmanager
from typing import Any, TypedDict, TypeVar, Unpack

from spendgate_client import _costs, _providers, _turns
from spendgate_client._blocking import Blocking, blocking, run_blocking
from spendgate_client._connection import Connection
from spendgate_client._costs import CostOptions
from spendgate_client._errors import BudgetRefused
from spendgate_client._http import Json, Request, new_id
from spendgate_client._providers import SdkArguments
from spendgate_client._turns import AsyncTurn, Turn, TurnOptions


class GatewayOptions(TypedDict, total=False):
    role: str | None
    scenario: str | None
    run: str | None
    parent: str | None
    labels: dict[str, str] | None
    attended: bool
    wait: float | None


class UsageOptions(CostOptions, total=False):
    id: str | None
    role: str | None
    scenario: str | None
    run: str | None
    kind: str | None
    labels: dict[str, str] | None


class AsyncSpending:
    def __init__(self, connection: Connection, names: Json) -> None:
        self._connection = connection
        self._names = names

    @asynccontextmanager
    async def turn(self, **options: Unpack[TurnOptions]) -> AsyncIterator[AsyncTurn]:
        """Ask before some work, and hold a reservation while it lasts. Raises BudgetRefused."""
        async with self.try_turn(**options) as turn:
            if isinstance(turn, BudgetRefused):
                raise turn
            yield turn

    def try_turn(
        self, **options: Unpack[TurnOptions]
    ) -> AbstractAsyncContextManager[AsyncTurn | BudgetRefused]:
        """Like `turn`, but a refusal is given in place of the turn."""
        return _turns.open_turn(self._connection, self._names | options)

    async def record(self, response: object = None, **options: Unpack[UsageOptions]) -> None:
        """Record spend that had no turn. No budget refuses it."""
        names = {name: self._names.get(name) for name in ("role", "run")}
        fields = (
            names
            | _costs.settlement_fields(response, options)
            | {"id": options.get("id") or new_id()}
        )
        await self._connection.report(Request("/usage", fields))

    def openai(self, **options: Unpack[GatewayOptions]) -> SdkArguments:
        """The arguments that point `OpenAI(**...)` or `AsyncOpenAI(**...)` at the gateway."""
        return _providers.sdk_arguments(self._connection.http, "openai", self._names | options)

    def anthropic(self, **options: Unpack[GatewayOptions]) -> SdkArguments:
        """The arguments that point `Anthropic(**...)` or `AsyncAnthropic(**...)` at the gateway."""
        return _providers.sdk_arguments(self._connection.http, "anthropic", self._names | options)


S = TypeVar("S", bound=AsyncSpending)


class Spending(Blocking[S]):
    def turn(self, **options: Unpack[TurnOptions]) -> AbstractContextManager[Turn, None]:
        """Ask before some work, and hold a reservation while it lasts. Raises BudgetRefused."""
        return _BlockingTurn(self._inner.turn(**options))

    def try_turn(
        self, **options: Unpack[TurnOptions]
    ) -> AbstractContextManager[Turn | BudgetRefused, None]:
        """Like `turn`, but a refusal is given in place of the turn."""
        return _BlockingTurn(self._inner.try_turn(**options))

    record = blocking(AsyncSpending.record)

    def openai(self, **options: Unpack[GatewayOptions]) -> SdkArguments:
        """The arguments that point `OpenAI(**...)` at the gateway."""
        return self._inner.openai(**options)

    def anthropic(self, **options: Unpack[GatewayOptions]) -> SdkArguments:
        """The arguments that point `Anthropic(**...)` at the gateway."""
        return self._inner.anthropic(**options)


class _BlockingTurn(Blocking[AbstractAsyncContextManager[AsyncTurn | BudgetRefused]]):
    def __enter__(self) -> Any:
        turn = run_blocking(self._inner.__aenter__())
        return Turn(turn) if isinstance(turn, AsyncTurn) else turn

    def __exit__(self, *error: Any) -> None:
        run_blocking(self._inner.__aexit__(*error))
