"""Stands in for the fleet's agents and its owner, at a time in the past."""

import json
from datetime import UTC, datetime, timedelta
from random import Random
from typing import Any

from budgets.models import Key, Payload, Run, Stop
from budgets.rules.actors import Actor
from budgets.rules.names import new_id
from budgets.runs import agent_actions, payloads, states
from budgets.store.transaction import Book
from budgets.turns import admission, settlement
from budgets.turns.types import Ask, Refusal
from hitl.approvals import answers
from spendgate.demo import fleet

OWNER = Actor("owner", "dashboard")


class Player:
    def __init__(self, book: Book, key: Key, present: datetime) -> None:
        self.book, self.key, self._present = book, key, present
        self.random = Random(7)
        # Whether the owner is there to answer cards.
        self.is_watched = True

    def move_to(self, at: datetime) -> None:
        """The clock never goes back, and never passes the present."""
        book = self.book
        book.now = min(max(book.now, at), self._present).astimezone(UTC)
        book.periods = book.calendar.at(book.now)
        book.store_periods()

    def pass_time(self, **duration: float) -> None:
        self.move_to(self.book.now + timedelta(**duration) * self.random.uniform(0.5, 1.5))

    def run(self, scenario: str, input: dict[str, float]) -> None:
        book, key, id = self.book, self.key, fleet.run_id(scenario, input)
        kind = fleet.SCENARIOS[scenario].kind
        run = agent_actions.create(
            book, key, agent_actions.NewRun(id, scenario, kind, None, json.dumps(input))
        )
        for name, calls in fleet.steps_of(scenario, input).items():
            if not self.turn(*calls, run=id):
                return
            payloads.keep(book, run, Payload.Kind.STEP, name, json.dumps(fleet.result_of(calls)))
        states.end(book, run, Run.State.COMPLETED)

    def turn(self, call: fleet.Call, *sub_agents: fleet.Call, **fields: Any) -> bool:
        """Returns whether the turn and all its sub-agents were admitted in the end."""
        ask = Ask(new_id(), reserve=call.reserve, **{**fields, "role": call.role})
        while isinstance(answer := admission.admit(self.key, ask).apply(self.book), Refusal):
            if not (self.is_watched and self._answer(answer)):
                return False
        is_whole = all(self.turn(sub_agent, parent=ask.id) for sub_agent in sub_agents)
        self.pass_time(seconds=20)
        settlement.settle(self.key, ask.id, call.cost).apply(self.book)
        return is_whole

    def _answer(self, refusal: Refusal) -> bool:
        """Returns whether the work may ask again."""
        self.pass_time(minutes=5)
        actor = Actor(OWNER.name, self.random.choice(["telegram", "telegram", "dashboard"]))
        for entry in refusal.budgets:
            stop = self.book.stops.get(entry["card"]["id"])
            if isinstance(stop, Stop) and stop.is_pending:
                choices = [answers.HALF, answers.DOUBLE, *[answers.CANCEL] * bool(stop.run)]
                choice = self.random.choice(choices)
                answers.decide(self.book, actor, stop, choice)
                if choice == answers.CANCEL:
                    return False
        return True
