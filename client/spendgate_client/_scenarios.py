"""What `@agent` and `@schedule` declare, in the form that runners work with."""

from collections.abc import AsyncIterator, Callable, Sequence
from dataclasses import dataclass
from typing import Any
from zoneinfo import ZoneInfo

from spendgate_client._connection import Connection
from spendgate_client._costs import Amount, to_text
from spendgate_client._errors import SpendgateError, invalid
from spendgate_client._http import Json, Request, new_id, to_json
from spendgate_client._runs import AsyncRun


@dataclass(frozen=True)
class Schedule:
    cron: str
    zone: ZoneInfo


@dataclass(frozen=True)
class Scenario:
    name: str
    function: Callable[[AsyncRun, Any], Any]
    budget_usd: Amount | None
    role: str | None
    skip_if_stopped: bool
    ttl: int
    wait: float | None
    labels: dict[str, str] | None = None
    schedules: tuple[Schedule, ...] = ()

    async def create_run(
        self,
        connection: Connection,
        input: Any,
        budget_usd: Amount | None,
        id: str | None,
        labels: dict[str, str] | None = None,
        **more_fields: Any,
    ) -> Json:
        """`budget_usd` replaces the scenario's own cap, and `labels` add to its own."""
        to_json(input, "input")
        fields = {
            "id": id or new_id(),
            "scenario": self.name,
            "input": input,
            "budget_usd": to_text(self.budget_usd if budget_usd is None else budget_usd),
            "labels": {**(self.labels or {}), **(labels or {})} or None,
            "skip_if_stopped": self.skip_if_stopped,
            **more_fields,
        }
        try:
            # The role closes the run to other roles' keys from the start.
            return await connection.request(Request("/runs", fields | {"role": self.role}))
        except SpendgateError as error:
            # A key of another role may still submit it, and an id may name a run that has no role.
            if error.field != "role" or error.category not in ("forbidden", "conflict"):
                raise
            return await connection.request(Request("/runs", fields))


class Runnable:
    """An agent whose runs `Spendgate` can take up."""

    _scenario: Scenario


class AsyncRunnable:
    """An agent whose runs `AsyncSpendgate` can take up."""

    _scenario: Scenario


def scenarios_of(
    agents: Sequence[object], kind: type[Runnable] | type[AsyncRunnable]
) -> list[Scenario]:
    scenarios = [agent._scenario for agent in agents if isinstance(agent, kind)]
    if len(scenarios) < len(agents):
        cause = "Spendgate runs sync @agent functions, and AsyncSpendgate runs async ones"
        raise invalid("agents", cause)
    if not scenarios or len({scenario.name for scenario in scenarios}) < len(scenarios):
        raise invalid("agents", "give one or more, each with a name of its own")
    return scenarios


async def runs_in_state(
    connection: Connection, scenario: Scenario, state: str
) -> AsyncIterator[Json]:
    query = {"state": state, "scenario": scenario.name}
    while True:
        page = await connection.request(Request("/runs", query, "GET"))
        for run in page["runs"]:
            yield run
        if not page["next"]:
            return
        query["after"] = page["next"]
