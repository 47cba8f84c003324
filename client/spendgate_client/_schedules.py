"""The `@schedule` decorator, and the clock with which a runner starts scheduled runs."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import TypeVar
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from cronsim import CronSim, CronSimError

from spendgate_client._background import log
from spendgate_client._connection import Connection
from spendgate_client._errors import SpendgateError, invalid
from spendgate_client._scenarios import AsyncRunnable, Runnable, Scenario, Schedule, runs_in_state

# A runner that starts this soon after a tick still fires it, so that a restart loses none.
CATCH_UP = timedelta(minutes=5)
RUN_ID_PREFIX = "tick-"

A = TypeVar("A", bound=Runnable | AsyncRunnable)


def schedule(cron: str, *, zone: str = "UTC") -> Callable[[A], A]:
    """Above `@agent`: have `run_forever` start a run at each time that `cron` names in `zone`."""
    try:
        times = Schedule(cron, ZoneInfo(zone))
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise invalid("zone", f'"{zone}" is not a time zone, such as Europe/Paris') from None
    try:
        CronSim(cron, datetime.now(times.zone))
    except CronSimError as error:
        raise invalid("cron", f'"{cron}" is not like "0 9 * * *" ({error})') from None

    def add_to(agent: A) -> A:
        if not isinstance(agent, Runnable | AsyncRunnable):
            raise invalid("schedule", "must stand above @agent")
        scenario = agent._scenario
        agent._scenario = replace(scenario, schedules=(*scenario.schedules, times))
        return agent

    return add_to


class Clock:
    """Submits a run for each tick. Every runner gives it the same id, so the server keeps one."""

    def __init__(self, connection: Connection, scenarios: Sequence[Scenario]) -> None:
        self._connection = connection
        self._scenarios = [scenario for scenario in scenarios if scenario.schedules]
        self._checked_at = datetime.now(UTC) - CATCH_UP

    async def fire_due_ticks(self) -> None:
        """Of the ticks that have passed since the last call, only each agent's latest fires."""
        now = datetime.now(UTC)
        for scenario in self._scenarios:
            tick = max(_ticks(scenario, now, backwards=True), default=None)
            if tick and tick > self._checked_at:
                await self._fire(scenario, tick)
        self._checked_at = now

    def seconds_to_next_tick(self) -> float:
        now = datetime.now(UTC)
        ticks = [tick for each in self._scenarios for tick in _ticks(each, self._checked_at)]
        return max((min(ticks) - now).total_seconds(), 0) if ticks else float("inf")

    async def _fire(self, scenario: Scenario, tick: datetime) -> None:
        if unfinished := await self._unfinished_tick(scenario):
            log.info(
                '%s starts no run at %s, as "%s" has not ended.', scenario.name, tick, unfinished
            )
            return
        # A name may be too long for an id, or hold a character that an id may not.
        name = hashlib.sha256(scenario.name.encode()).hexdigest()[:12]
        id = f"{RUN_ID_PREFIX}{tick:%Y%m%dT%H%M%SZ}-{name}"
        try:
            await scenario.create_run(self._connection, None, None, id, submit=True)
        except SpendgateError as error:
            # During a deployment, a runner with another cap may have fired this tick.
            if error.category != "conflict":
                raise

    async def _unfinished_tick(self, scenario: Scenario) -> str | None:
        # In the order in which a run moves, so that one which moves meanwhile is still seen.
        for state in ("ready", "running", "paused"):
            async for run in runs_in_state(self._connection, scenario, state):
                if run["id"].startswith(RUN_ID_PREFIX):
                    return str(run["id"])
        return None


def _ticks(scenario: Scenario, start: datetime, *, backwards: bool = False) -> list[datetime]:
    """The nearest tick of each of its schedules, in UTC."""
    ticks = []
    for times in scenario.schedules:
        for tick in CronSim(times.cron, start.astimezone(times.zone), reverse=backwards):
            # When the clocks go back, a local time comes twice, and may be on the wrong side.
            if (tick.astimezone(UTC) <= start) == backwards:
                ticks.append(tick.astimezone(UTC))
                break
    return ticks
