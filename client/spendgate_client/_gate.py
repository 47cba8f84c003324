"""The client of one Spendgate server."""

from typing import Self

from spendgate_client import _runner
from spendgate_client._blocking import run_blocking
from spendgate_client._connection import AsyncConnection, Connection
from spendgate_client._runner import Stop
from spendgate_client._scenarios import AsyncRunnable, Runnable, scenarios_of
from spendgate_client._spending import AsyncSpending, Spending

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

    async def run_ready(self, *agents: AsyncRunnable) -> int:
        """Take up these agents' runs that are ready now, and return how many were."""
        return await _runner.run_ready(self._connection, scenarios_of(agents, AsyncRunnable))

    async def run_forever(self, *agents: AsyncRunnable, stop: Stop | None = None) -> None:
        """Fire these agents' schedules and take up their runs, until the event `stop` is set."""
        await _runner.run_forever(self._connection, scenarios_of(agents, AsyncRunnable), stop)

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

    def run_ready(self, *agents: Runnable) -> int:
        """Take up these agents' runs that are ready now, and return how many were."""
        return run_blocking(_runner.run_ready(self._connection, scenarios_of(agents, Runnable)))

    def run_forever(self, *agents: Runnable, stop: Stop | None = None) -> None:
        """Fire these agents' schedules and take up their runs, until the event `stop` is set."""
        run_blocking(_runner.run_forever(self._connection, scenarios_of(agents, Runnable), stop))

    def close(self) -> None:
        run_blocking(self._connection.close())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
