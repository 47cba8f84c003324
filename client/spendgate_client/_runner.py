"""Takes a run from its start, or from where it was resumed, to its end or its next pause."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any, Protocol

from spendgate_client._background import log
from spendgate_client._connection import Connection
from spendgate_client._costs import Amount, to_text
from spendgate_client._errors import SpendgateError, Unavailable, WorkloadPaused
from spendgate_client._http import Json, Request, escaped, new_id
from spendgate_client._runs import AsyncRun
from spendgate_client._scenarios import Scenario, runs_in_state
from spendgate_client._schedules import Clock

LISTEN_SECONDS = 30
# How often a runner checks its `stop` event.
STOP_SECONDS = 1


class Stop(Protocol):
    """A threading or an asyncio Event."""

    def is_set(self) -> bool: ...


async def start(
    connection: Connection,
    scenario: Scenario,
    input: Any,
    cap: Amount | None,
    labels: dict[str, str] | None,
) -> Any:
    created = await scenario.create_run(connection, input, cap, None, labels, ttl=scenario.ttl)
    return await _execute(connection, scenario, created)


async def run_ready(
    connection: Connection, scenarios: Sequence[Scenario], stop: Stop | None = None
) -> int:
    ready = [(run, s) for s in scenarios async for run in runs_in_state(connection, s, "ready")]
    taken = 0
    for run, scenario in sorted(ready, key=lambda pair: pair[0]["created_at"]):
        if stop and stop.is_set():
            break
        taken += await _take_up(connection, scenario, run)
    return taken


async def run_forever(
    connection: Connection, scenarios: Sequence[Scenario], stop: Stop | None
) -> None:
    clock = Clock(connection, scenarios)
    listen: Json = {"after": "now", "type": "run.ready", "wait": 0}
    while not (stop and stop.is_set()):
        try:
            # The cursor is read before the runs are, so that none that becomes ready is missed.
            heard = await connection.request(Request("/events", listen, "GET"))
            await clock.fire_due_ticks()
            await run_ready(connection, scenarios, stop)
        except Unavailable as error:
            log.warning("%s", error)
            await connection.sleep(STOP_SECONDS)
        else:
            wait = min(STOP_SECONDS if stop else LISTEN_SECONDS, clock.seconds_to_next_tick())
            listen |= {"after": heard["next"], "wait": round(wait, 3)}


async def _take_up(connection: Connection, scenario: Scenario, listed: Json) -> bool:
    """Claim a ready run and execute it. False means that another runner got there first."""
    cap = to_text(scenario.budget_usd) if listed["budget_usd"] is None else None
    fields = {"runner": new_id(), "ttl": scenario.ttl, "budget_usd": cap}
    try:
        run = await connection.request(Request(f"/runs/{escaped(listed['id'])}/take-up", fields))
    except SpendgateError as error:
        if error.category in ("not_ready", "run_ended"):
            return False
        raise
    try:
        await _execute(connection, scenario, run)
    except WorkloadPaused as pause:
        log.info("%s", pause)
    except Exception:
        log.exception('Run "%s" of %s did not complete.', run["id"], scenario.name)
    return True


async def _execute(connection: Connection, scenario: Scenario, taken: Json) -> Any:
    """Call the agent's function for a run that this process holds, and record how it ended."""
    run = AsyncRun(connection, taken, scenario.role, scenario.wait)
    with connection.background.renewing(run._request_to("extend"), scenario.ttl):
        # A new run has lease 0, and no steps to replay.
        if taken["lease"]:
            await run._load_steps()
        try:
            result = await run._call(scenario.function, run, taken["input"])
            if not run._has_finished:
                await _complete(run, result)
        except Exception as error:
            if run._was_skipped:
                return None
            if not run._goes_on_after(error):
                # An error's text may hold a prompt or a secret, so only its kind is kept.
                with suppress(SpendgateError):
                    await run._end("failed", message=f"It raised {type(error).__name__}.")
            raise
    return result


async def _complete(run: AsyncRun, result: Any) -> None:
    try:
        await run.complete(result)
    except SpendgateError as error:
        if error.category not in ("invalid", "too_large"):
            raise
        log.warning('Run "%s" is completed, but its result is not kept. %s', run.id, error)
        await run.complete()
