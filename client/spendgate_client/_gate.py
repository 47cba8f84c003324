"""The client of one Spendgate server."""

from typing import TYPE_CHECKING, Any, Self

from spendgate_client import _runner
from spendgate_client._blocking import finish
from spendgate_client._connection import AsyncConnection, Connection
from spendgate_client._errors import invalid
from spendgate_client._runner import Scenario, Stop
from spendgate_client._spending import AsyncSpending, Spending

if TYPE_CHECKING:
    from spendgate_client._agents import Agent, AsyncAgent

RETRY_SECONDS = 10


class AsyncSpendgate(AsyncSpending):
    """`url` and `key` default to SPENDGATE_URL and SPENDGATE_KEY."""

    def __init__(
        self,
        url: str | None = None,
        key: str | None = None,
        *,
        retry_seconds: float = RETRY_SECONDS,
        fail_open: bool = False,
    ) -> None:
        super().__init__(AsyncConnection(url, key, retry_seconds, fail_open), {})

    async def run_ready(self, *agents: "AsyncAgent[Any]") -> int:
        """Take up these agents' runs that are ready now, and return how many were."""
        return await _runner.run_ready(self._connection, _scenarios(agents, is_async=True))

    async def run_forever(self, *agents: "AsyncAgent[Any]", stop: Stop | None = None) -> None:
        """Take up these agents' runs as they become ready, until the event `stop` is set."""
        await _runner.run_forever(self._connection, _scenarios(agents, is_async=True), stop)

    async def close(self) -> None:
        await self._connection.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()


class Spendgate(Spending[AsyncSpending]):
    """`url` and `key` default to SPENDGATE_URL and SPENDGATE_KEY."""

    def __init__(
        self,
        url: str | None = None,
        key: str | None = None,
        *,
        retry_seconds: float = RETRY_SECONDS,
        fail_open: bool = False,
    ) -> None:
        self._connection = Connection(url, key, retry_seconds, fail_open)
        super().__init__(AsyncSpending(self._connection, {}))

    def run_ready(self, *agents: "Agent[Any]") -> int:
        """Take up these agents' runs that are ready now, and return how many were."""
        return finish(_runner.run_ready(self._connection, _scenarios(agents, is_async=False)))

    def run_forever(self, *agents: "Agent[Any]", stop: Stop | None = None) -> None:
        """Take up these agents' runs as they become ready, until the event `stop` is set."""
        finish(_runner.run_forever(self._connection, _scenarios(agents, is_async=False), stop))

    def close(self) -> None:
        finish(self._connection.close())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _scenarios(agents: tuple[Any, ...], *, is_async: bool) -> list[Scenario]:
    if any(getattr(agent, "_is_async", None) is not is_async for agent in agents):
        cause = "Spendgate runs sync @agent functions, and AsyncSpendgate runs async ones"
        raise invalid("agents", cause)
    return [agent._scenario for agent in agents]
