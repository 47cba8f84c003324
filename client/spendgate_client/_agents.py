"""The `@agent` decorator: each call of the function is a run, with a cap."""

import inspect
from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from typing import Any, Concatenate, Generic, Literal, Never, TypeVar, overload

from spendgate_client import _runner
from spendgate_client._blocking import run_blocking
from spendgate_client._connection import Connection
from spendgate_client._costs import Amount
from spendgate_client._errors import invalid
from spendgate_client._gate import AsyncSpendgate, Spendgate
from spendgate_client._runs import AsyncRun, Run
from spendgate_client._scenarios import AsyncRunnable, Runnable, Scenario
from spendgate_client._turns import DEFAULT_TTL

Labels = dict[str, str]
T = TypeVar("T", covariant=True)
R = TypeVar("R")
# What a skipped call returns: None with `skip_if_stopped`, and otherwise Never.
Skipped = TypeVar("Skipped")


class _AgentBase:
    """What a sync and an async agent have in common."""

    _is_async: bool

    def __init__(self, function: Callable[..., Any], options: "_Decorator[Any]") -> None:
        # Not `update_wrapper`: frameworks would follow `__wrapped__`, and pass in a `run`.
        for name in ("__module__", "__name__", "__qualname__", "__doc__"):
            setattr(self, name, getattr(function, name, None))
        if options.gate and isinstance(options.gate, AsyncSpendgate) != self._is_async:
            raise invalid(
                "gate", "a sync function needs Spendgate, and an async one AsyncSpendgate"
            )
        takes_input = len(inspect.signature(function).parameters) > 1
        needs_input = takes_input and not _can_call(function, None)

        def call(run: AsyncRun, input: Any) -> Any:
            own_run = run if self._is_async else Run(run)
            # With no input, a parameter that has a default keeps it.
            if needs_input or (takes_input and input is not None):
                return function(own_run, input)
            return function(own_run)

        if not (_can_call(function, None) or _can_call(function, None, None)):
            raise invalid("function", "must take a run, and may take one input after it")
        self._gate = options.gate
        self._scenario = Scenario(
            options.name or function.__name__,
            call,
            options.budget_usd,
            options.role,
            options.skip_if_stopped,
            options.ttl,
            options.wait,
            options.labels,
        )

    @property
    def _connection(self) -> Connection:
        """The environment is read at the first call, so that importing an agent needs none."""
        self._gate = self._gate or (AsyncSpendgate() if self._is_async else Spendgate())
        return self._gate._connection

    async def _submit(
        self, input: Any, budget_usd: Amount | None, id: str | None, labels: Labels | None
    ) -> str:
        run = await self._scenario.create_run(
            self._connection, input, budget_usd, id, labels, submit=True
        )
        return str(run["id"])


class Agent(_AgentBase, Runnable, Generic[T]):
    _is_async = False

    def __call__(
        self, input: Any = None, *, budget_usd: Amount | None = None, labels: Labels | None = None
    ) -> T:
        """Start a new run here, and return its result. Raises WorkloadPaused."""
        result: T = run_blocking(
            _runner.start(self._connection, self._scenario, input, budget_usd, labels)
        )
        return result

    def submit(
        self,
        input: Any = None,
        *,
        budget_usd: Amount | None = None,
        id: str | None = None,
        labels: Labels | None = None,
    ) -> str:
        """Leave a new run for a runner to start, and return its id."""
        return run_blocking(self._submit(input, budget_usd, id, labels))


class AsyncAgent(_AgentBase, AsyncRunnable, Generic[T]):
    _is_async = True

    async def __call__(
        self, input: Any = None, *, budget_usd: Amount | None = None, labels: Labels | None = None
    ) -> T:
        """Start a new run here, and return its result. Raises WorkloadPaused."""
        result: T = await _runner.start(self._connection, self._scenario, input, budget_usd, labels)
        return result

    async def submit(
        self,
        input: Any = None,
        *,
        budget_usd: Amount | None = None,
        id: str | None = None,
        labels: Labels | None = None,
    ) -> str:
        """Leave a new run for a runner to start, and return its id."""
        return await self._submit(input, budget_usd, id, labels)


@dataclass(frozen=True)
class _Decorator(Generic[Skipped]):
    name: str | None
    budget_usd: Amount | None
    role: str | None
    skip_if_stopped: bool
    ttl: int
    wait: float | None
    labels: Labels | None
    gate: Spendgate | AsyncSpendgate | None

    @overload
    def __call__(
        self, function: Callable[Concatenate[AsyncRun, ...], Coroutine[Any, Any, R]]
    ) -> AsyncAgent[R | Skipped]: ...

    @overload
    def __call__(self, function: Callable[Concatenate[Run, ...], R]) -> Agent[R | Skipped]: ...

    def __call__(self, function: Callable[..., Any]) -> Agent[Any] | AsyncAgent[Any]:
        return (AsyncAgent if inspect.iscoroutinefunction(function) else Agent)(function, self)


@overload
def agent(
    *,
    name: str | None = ...,
    budget_usd: Amount | None = ...,
    role: str | None = ...,
    skip_if_stopped: Literal[False] = ...,
    ttl: int = ...,
    wait: float | None = ...,
    labels: Labels | None = ...,
    gate: Spendgate | AsyncSpendgate | None = ...,
) -> _Decorator[Never]: ...


@overload
def agent(
    *,
    name: str | None = ...,
    budget_usd: Amount | None = ...,
    role: str | None = ...,
    skip_if_stopped: bool,
    ttl: int = ...,
    wait: float | None = ...,
    labels: Labels | None = ...,
    gate: Spendgate | AsyncSpendgate | None = ...,
) -> _Decorator[None]: ...


def agent(
    *,
    name: str | None = None,
    budget_usd: Amount | None = None,
    role: str | None = None,
    skip_if_stopped: bool = False,
    ttl: int = DEFAULT_TTL,
    wait: float | None = None,
    labels: Labels | None = None,
    gate: Spendgate | AsyncSpendgate | None = None,
) -> _Decorator[Any]:
    """Make each call of `function(run)` or `function(run, input)` a run of the scenario `name`."""
    return _Decorator(name, budget_usd, role, skip_if_stopped, ttl, wait, labels, gate)


def _can_call(function: Callable[..., Any], *arguments: object) -> bool:
    try:
        inspect.signature(function).bind(*arguments)
    except TypeError:
        return False
    return True
