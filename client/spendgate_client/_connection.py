"""Requests that are repeated until they get through. Every write has an id, so that is safe."""

import asyncio
import inspect
import random
import time
from dataclasses import replace
from typing import Any

from spendgate_client._errors import SpendgateError, Unavailable, invalid
from spendgate_client._http import Http, Json, Request
from spendgate_client._keeper import Keeper, log

FIRST_PAUSE_SECONDS = 0.05
LONGEST_PAUSE_SECONDS = 1.0


class Connection:
    """This one blocks: its coroutines never suspend."""

    def __init__(
        self, url: str | None, key: str | None, retry_seconds: float, fail_open: bool
    ) -> None:
        self.http = Http(url, key)
        self.retry_seconds = retry_seconds
        self.fail_open = fail_open
        self._keeper = Keeper(self.http)

    @property
    def keeper(self) -> Keeper:
        if self._keeper.is_inherited:
            self._keeper = Keeper(self.http)
        return self._keeper

    async def request(self, request: Request) -> Json:
        """A busy budget is tried again too, unless the request says itself how long to wait."""
        started, pause, deadline = time.monotonic(), FIRST_PAUSE_SECONDS, None
        wait = request.fields.get("wait")
        passing = ["unavailable", "budget_busy"] if wait is None else ["unavailable"]
        while True:
            try:
                return await self._send(request)
            except SpendgateError as error:
                deadline = deadline or max(
                    time.monotonic() + self.retry_seconds, started + (wait or 0)
                )
                if error.category not in passing or time.monotonic() >= deadline:
                    raise
            await self.sleep(pause * random.uniform(0.5, 1))
            pause = min(pause * 2, LONGEST_PAUSE_SECONDS)
            if wait:
                left = max(started + wait - time.monotonic(), 0)
                request = replace(request, fields={**request.fields, "wait": left})

    async def report(self, request: Request) -> Json | None:
        """For work that is done and paid for. What cannot be sent now is sent in the background."""
        try:
            return await self.request(request)
        except Unavailable as error:
            log.warning("%s. Still trying to send %s.", str(error).rstrip("."), request.path)
            self.keeper.send_later(request)
            return None
        except (asyncio.CancelledError, KeyboardInterrupt, SystemExit):
            self.keeper.send_later(request)
            raise

    async def result_of(self, returned: Any) -> Any:
        """The result of a caller's function, given what calling it returned."""
        if inspect.iscoroutine(returned):
            returned.close()
            raise invalid("function", "is async, so it needs an async agent and AsyncSpendgate")
        return returned

    async def sleep(self, seconds: float) -> None:
        time.sleep(seconds)

    async def close(self) -> None:
        self.http.close()

    async def _send(self, request: Request) -> Json:
        return self.http.send(request)


class AsyncConnection(Connection):
    async def result_of(self, returned: Any) -> Any:
        return await returned if inspect.isawaitable(returned) else returned

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)

    async def close(self) -> None:
        await self.http.close_async()
        self.http.close()

    async def _send(self, request: Request) -> Json:
        return await self.http.send_async(request)
