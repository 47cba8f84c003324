"""Ends a call's turn: books its cost, and remembers what it has shown."""

import asyncio
from typing import Any, Self

from msgspec.structs import replace

from budgets.access.principal import GATEWAY
from budgets.breakers import outages
from budgets.pricing.usage import Usage
from budgets.rules.costs import Cost
from budgets.rules.models import model_name
from budgets.runs import agent_actions, serializers
from budgets.store.transaction import Transaction
from budgets.store.writer import Command
from budgets.turns import settlement
from spendgate.gateway import errors, memory
from spendgate.gateway.admit.lease import Lease, wait_for
from spendgate.gateway.bound import counting, recalling
from spendgate.gateway.bound.input_size import UNKNOWN
from spendgate.gateway.call_state import Call
from spendgate.gateway.jobs.background import Handover
from spendgate.gateway.settle import charges
from spendgate.gateway.usage.outcome import Outcome

RunState = dict[str, Any] | None


class Booking:
    """Ends one try's turn. If the `with` is left before that, as when the server stops, it books
    what is known by then."""

    def __init__(self, lease: Lease, outcome: Outcome) -> None:
        self._call, self._lease, self._outcome = lease.call, lease, outcome
        self._job = Handover(lease.call, lease, outcome)
        self._has_ended = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if not (self._has_ended or self._job.has_begun):
            self._outcome.why = "The server stopped during the call."
            _end(self._lease, self._outcome, charges.reported(self._lease.prices, self._outcome))

    async def settle(self) -> dict[str, str]:
        """Returns once the cost is on disk, with headers for the provider's error."""
        if self._job.has_begun:
            # A background call has become a job, which is settled when it ends.
            await self._job.finish()
            return {}
        call, outcome = self._call, self._outcome
        parts = charges.reported(self._lease.prices, outcome)
        if call.input.likely == UNKNOWN and not (parts or charges.is_free(outcome, parts)):
            # Otherwise the estimate would take its files or stored input for a whole window.
            await counting.tighten(call)
        writing, self._has_ended = _end(self._lease, outcome, parts), True
        await wait_for(writing)
        if not outcome.is_out_of_credit:
            return {}
        return errors.marks("credit_exhausted", writing.result() if writing.done() else None)

    async def give_way(self) -> None:
        """When another try takes its place. This one cost nothing, and its agent met no failure."""
        ending = settlement.void(GATEWAY, self._lease.turn.id)

        def apply(tx: Transaction) -> None:
            # At its fallback, the call must be admitted past the stop again.
            outages.next_trial_in(tx, ending.apply(tx), 0)

        writing, self._has_ended = self._lease.end(Command(apply, ending.prepare)), True
        await wait_for(writing)


def _end(lease: Lease, outcome: Outcome, parts: list[Usage]) -> asyncio.Task[RunState]:
    call, turn, has_failed = lease.call, lease.turn, outcome.has_failed or outcome.has_hung
    facts = {}
    if charges.is_free(outcome, parts):
        ending = settlement.void(GATEWAY, turn.id, has_failed=has_failed)
    else:
        facts = recalling.to_remember(call, outcome, parts)
        costs = charges.costs(call, lease.prices, lease.bounds, outcome, parts)
        marks: dict[str, Any] = {"fitted_cap": outcome.cap, "answer_id": outcome.meter.answer_id}
        marks["instead_of"] = call.asked_model
        outcome.costs = [replace(call.upstream.billed(cost), **marks) for cost in costs]
        main, others = _by_model(call, outcome.costs)
        ending = settlement.settle(GATEWAY, turn.id, main, has_failed=has_failed, others=others)

    def apply(tx: Transaction) -> RunState:
        ending.apply(tx)
        memory.keep(tx, facts)
        if not (outcome.is_out_of_credit and turn.run):
            return None
        run = agent_actions.pause_for_credit(tx, call.caller.key, turn.run, turn.provider, None)
        return serializers.state(run)

    return lease.end(Command(apply, ending.prepare))


def _by_model(call: Call, costs: list[Cost]) -> tuple[Cost, list[tuple[str, Cost]]]:
    """The cost of the model that was asked for, whatever name answered, and those of others."""
    first, *rest = costs
    others = [(cost.model, cost) for cost in rest]
    stand_ins = set(map(model_name, call.worst.models[1:])) - {model_name(call.worst.model)}
    if model_name(first.model) in stand_ins:
        nothing = Cost(provider=first.provider, model=call.worst.model)
        return nothing, [(first.model, first), *others]
    return first, others
