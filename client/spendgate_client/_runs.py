"""A run as its function sees it: steps that are saved, and a pause at the next boundary."""

import json
import unicodedata
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, ParamSpec, TypeVar, overload

from spendgate_client import _providers
from spendgate_client._blocking import blocking, finish
from spendgate_client._connection import Connection
from spendgate_client._errors import SpendgateError, WorkloadPaused, invalid, pause_of
from spendgate_client._http import Json, Request, escaped, to_json
from spendgate_client._spending import AsyncSpending, Spending

MAX_STEP_NAME = 100

P = ParamSpec("P")
T = TypeVar("T")


class AsyncRun(AsyncSpending):
    def __init__(self, connection: Connection, run: Json, role: str | None) -> None:
        # Each time that the run is taken up is one attempt at it.
        names = {
            "run": run["id"],
            "role": role,
            "lease": run["lease"],
            "attempt": str(run["lease"]),
        }
        super().__init__(connection, names)
        self.id: str = run["id"]
        self._path = f"/runs/{escaped(self.id)}"
        self._has_finished = False
        self._was_skipped = False
        self._saved: Json = {}
        self._begun: set[str] = set()

    @overload
    async def step(
        self, name: str, function: Callable[P, Awaitable[T]], /, *args: P.args, **kwargs: P.kwargs
    ) -> T: ...

    @overload
    async def step(
        self, name: str, function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs
    ) -> T: ...

    async def step(
        self, name: str, function: Callable[..., Any], /, *args: Any, **kwargs: Any
    ) -> Any:
        """Call the function and save its result. On a replay, return the saved one instead."""
        name = self._begin(name)
        if name in self._saved:
            return self._saved[name]
        try:
            await self._check()
            result = await self._call(function, *args, **kwargs)
        except BaseException:
            self._begun.discard(name)
            raise
        # The first time through sees what a replay will: a tuple as a list, for example.
        saved = to_json(result, f'step "{name}"')
        await self._connection.report(self._about("steps", name=name, result=json.loads(saved)))
        return json.loads(saved)

    async def complete(self, result: Any = None, *, partial: bool = False) -> None:
        """End the run. A paused one can only end as `partial`."""
        to_json(result, "result")
        if not partial:
            await self._check()
        await self._end("partial" if partial else "completed", result=result)

    def _begin(self, name: str) -> str:
        """A name that the server would not take is refused before the work is paid for."""
        name = unicodedata.normalize("NFC", " ".join(name.split()))
        if not (0 < len(name) <= MAX_STEP_NAME and name.isprintable()):
            raise invalid("name", f"a step's name is 1 to {MAX_STEP_NAME} printable characters")
        if name in self._begun:
            cause = f'this run already has a step "{name}". In a loop, number them: "{name} 2"'
            raise invalid("name", cause)
        self._begun.add(name)
        return name

    def _about(self, action: str, **fields: Any) -> Request:
        return Request(f"{self._path}/{action}", {"lease": self._names["lease"], **fields})

    async def _load_steps(self) -> None:
        after = "0"
        while after:
            request = Request(f"{self._path}/steps", {"after": after}, "GET")
            page = await self._connection.request(request)
            self._saved |= {step["name"]: step["result"] for step in page["steps"]}
            after = page["next"]

    async def _end(self, state: str, **fields: Any) -> None:
        await self._connection.report(self._about("end", state=state, **fields))
        self._has_finished = True

    async def _check(self) -> None:
        """Raises unless the run may go on, under this runner."""
        run = await self._connection.request(self._about("extend"))
        self._was_skipped = run["state"] == "skipped"
        if run["state"] == "paused":
            raise pause_of(run, f'Run "{self.id}" is paused. {run["message"]}')
        if run["state"] not in ("running", "ready"):
            message = f'Run "{self.id}" has ended as {run["state"]}. {run["message"] or ""}'
            raise SpendgateError(message.strip(), "run_ended")

    async def _call(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        """Call the caller's code. If it fails because the run was stopped, say that instead."""
        try:
            return await self._connection.result_of(function(*args, **kwargs))
        except Exception as error:
            stop = await self._stop_behind(error)
            if stop is None or stop is error:
                raise
            raise stop from error

    async def _stop_behind(self, error: Exception) -> SpendgateError | None:
        if self._has_finished:
            return None
        http = self._connection.http
        for cause in _providers.causes_of(error):
            is_ours = isinstance(cause, SpendgateError)
            stop = cause if is_ours else _providers.gateway_error(cause, http, self.id)
            if isinstance(stop, SpendgateError) and self._is_held_up_by(stop):
                return stop
            if not stop and (provider := _providers.out_of_credit(cause)):
                with suppress(SpendgateError):
                    await self._connection.request(self._about("out-of-credit", provider=provider))
        try:
            await self._check()
        except SpendgateError as found:
            return found
        return None

    def _is_held_up_by(self, error: Exception) -> bool:
        """Whether the run goes on later, in spite of this error."""
        if isinstance(error, WorkloadPaused):
            return error.run_id == self.id
        passing = ("unavailable", "budget_busy", "stale_lease")
        return isinstance(error, SpendgateError) and error.category in passing


class Run(Spending[AsyncRun]):
    @property
    def id(self) -> str:
        return self._inner.id

    def step(self, name: str, function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """Call the function and save its result. On a replay, return the saved one instead."""
        return finish(self._inner.step(name, function, *args, **kwargs))

    complete = blocking(AsyncRun.complete)
