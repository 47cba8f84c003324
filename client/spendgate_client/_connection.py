"""Requests that are repeated until they get through. Every write has an id, so that is safe."""

import asyncio
import inspect
import random
import time
from dataclasses import replace
from typing import Any

from spendgate_client._background import BackgroundSender, log
from spendgate_client._errors import SpendgateError, Unavailable, invalid
from spendgate_client._http import Http, Json, Request

FIRST_PAUSE_SECONDS = 0.05
LONGEST_PAUSE_SECONDS = 1.0


class Connection:
    """A blocking connection: its coroutines never suspend. AsyncConnection is the other kind."""

    def __init__(
        self, url: str | None, key: str | None, retry_seconds: float, fail_open: bool
    ) -> None:
        self.http = Http(url, key)
        self.retry_seconds = retry_seconds
        self.fail_open = fail_open
        self._background = BackgroundSender(self.http)

    @property
    def background(self) -> BackgroundSender:
        if self._background.belongs_to_parent_process:
            self._background = BackgroundSender(self.http)
        return self._background

    async def request(self, request: Request) -> Json:
        """Retries while the server is away, and on a busy budget unless the request has `wait`."""
        started, pause, deadline = time.monotonic(), FIRST_PAUSE_SECONDS, None
        wait = request.fields.get("wait")
        temporary = ["unavailable", "budget_busy"] if wait is None else ["unavailable"]
        while True:
            try:
                return await self._send(request)
            except SpendgateError as error:
                deadline = deadline or max(
                    time.monotonic() + self.retry_seconds, started + (wait or 0)
                )
                if error.category not in temporary or time.monotonic() >= deadline:
                    raise
            await self.sleep(pause * random.uniform(0.5, 1))
            pause = min(pause * 2, LONGEST_PAUSE_SECONDS)
            if wait:
                left = max(started + wait - time.monotonic(), 0)
                request = replace(request, fields={**request.fields, "wait": left})

    async def report(self, request: Request) -> Json | None:
        """Send news of finished work. If the server is away, it is sent in the background."""
        try:
            return await self.request(request)
        except Unavailable as error:
            log.warning("%s. Still trying to send %s.", str(error).rstrip("."), request.path)
            self.background.send_later(request)
            return None
        except (asyncio.CancelledError, KeyboardInterrupt, SystemExit):
            self.background.send_later(request)
            raise

    async def result_of(self, returned: Any) -> Any:
        """Given what the caller's function returned, its result. Only an async one awaits it."""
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
