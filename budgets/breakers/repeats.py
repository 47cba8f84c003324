"""The breaker for work that repeats itself.

It counts two things for each culprit: equal requests in a row, and, within each conversation, the
same tool calls with the same results, alone or in a short cycle.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from msgspec import Struct

from budgets.breakers import trips
from budgets.breakers.culprits import Culprit, save, state_of
from budgets.breakers.stops import Stop
from budgets.models import BreakerState, Turn
from budgets.rules.breakers import REPEATS, InForce
from budgets.store.rollups import Place
from budgets.store.transaction import Transaction

LONGEST_CYCLE = 4
# For each culprit. The one that has been silent the longest makes way.
MAX_CONVERSATIONS = 16
# Work that comes back after this long is on a schedule, not in a loop.
FORGET_SECONDS = 15 * 60
# A gateway call that comes this long after the end of the one before is polling. A runaway asks
# again as soon as it has its answer, however slow the model is.
PAUSE_SECONDS = 10


class Fingerprint(Struct, frozen=True):
    """What a turn is about to do, as short digests."""

    request: str
    # The rest is for a request in a conversation that has used tools. Which conversation it is:
    conversation: str = ""
    # Differs from one of its requests to the next, but is the same for a retry.
    position: str = ""
    # The tool calls that the request answers, with their results. Empty if it answers none.
    step: str = ""
    tool: str = ""


class Calls(NamedTuple):
    """What is known of the turns that a count of repeats is made of."""

    latest: str = ""
    # When the latest ended well. It is 0 until then, and always for a turn on the API.
    ended: float = 0
    # What those that have ended cost at list price. None unless they are gateway calls.
    cost: int | None = None
    # They were a loop already when the latest was let through, as with `action: warn`.
    were_loop: bool = False

    @classmethod
    def read(cls, stored: Sequence[Any]) -> "Calls":
        return cls(*stored[: len(cls._fields)])

    def are_over(self, began: float, now: float) -> bool:
        """Whether a repeat that comes now starts a new count. The latest of them `began` then."""
        return now - self.ended >= PAUSE_SECONDS if self.ended else now - began >= FORGET_SECONDS

    def cost_at_least(self, least: int) -> bool:
        return self.cost is None or self.cost >= least

    def with_turn(self, turn: Turn, *, is_loop: bool) -> "Calls":
        return Calls(turn.id, 0, (self.cost or 0) if turn.provider else None, is_loop)

    def with_end(self, turn: Turn, ended: float) -> "Calls":
        cost = (self.cost or 0) + turn.cost.get("usd_list", 0)
        return self._replace(cost=cost, ended=ended if turn.id == self.latest else self.ended)


class Requests(NamedTuple):
    """The latest request of a culprit, and how many like it have come in a row."""

    digest: str = ""
    times: int = 0
    since: float = 0
    at: float = 0
    calls: Calls = Calls()

    @classmethod
    def read(cls, stored: list[Any]) -> "Requests":
        requests = cls(*stored[: len(cls._fields)])
        return requests._replace(calls=Calls.read(requests.calls))

    def loop(self, in_force: InForce) -> str:
        """The evidence, if one more of them makes a loop."""
        is_often = in_force.repeats and self.times >= in_force.repeats
        if is_often and self.calls.cost_at_least(in_force.least):
            return f"sent the same request {self.times:,} times"
        return ""


class Steps(NamedTuple):
    """The latest steps of one conversation."""

    position: str
    # Newest first.
    digests: list[str]
    tools: list[str]
    # For each length of cycle from 1: how many steps in a row equalled the one so far before.
    matches: list[int]
    since: float
    at: float
    calls: Calls = Calls()

    @classmethod
    def read(cls, stored: list[Any]) -> "Steps":
        steps = cls(*stored[: len(cls._fields)])
        return steps._replace(calls=Calls.read(steps.calls))

    def rounds(self, length: int) -> int:
        return self.matches[length - 1] // length + 1

    def loop(self, in_force: InForce) -> str:
        """The evidence, if they are a loop."""
        length = in_force.repeats and _cycle_length(self, in_force.repeats)
        if length and self.calls.cost_at_least(in_force.least):
            return _describe_cycle(self, length)
        return ""


def check(tx: Transaction, place: Place, fingerprint: Fingerprint) -> bool:
    """Trip the breaker if this turn would repeat too often. Returns whether it is stopped."""
    in_force = tx.config.breakers.for_role(place.role)
    if in_force.repeats is None:
        return False
    culprit, now = Culprit.smallest(tx, place), tx.now.timestamp()
    state = state_of(tx, culprit)
    for counted in (_with_step(state, fingerprint, now), _requests_like(state, fingerprint, now)):
        if counted and (evidence := counted.loop(in_force)):
            stop = Stop.of(tx, place, REPEATS, culprit, evidence, counted.since)
            return trips.trip_breaker(tx, stop, has_just_begun=not counted.calls.were_loop)
    return False


def count(tx: Transaction, turn: Turn, fingerprint: Fingerprint) -> None:
    """Count a turn that has been admitted. One that was refused cost nothing, and is no repeat."""
    in_force = tx.config.breakers.for_role(turn.role)
    if in_force.repeats is None:
        return
    state, now = state_of(tx, Culprit.smallest(tx, turn)), tx.now.timestamp()
    requests = _requests_like(state, fingerprint, now)
    calls = requests.calls.with_turn(turn, is_loop=bool(requests.loop(in_force)))
    state.request = requests._replace(times=requests.times + 1, at=now, calls=calls)
    if steps := _with_step(state, fingerprint, now):
        calls = steps.calls.with_turn(turn, is_loop=bool(steps.loop(in_force)))
        state.conversations[fingerprint.conversation] = steps._replace(calls=calls)
        _make_room(state)
    else:
        # Someone has spoken to the agent, so what it does next is a new answer.
        state.conversations.pop(fingerprint.conversation, None)
    save(tx, state)


def note_end(tx: Transaction, call: Turn, *, has_failed: bool) -> None:
    """Add a gateway call's cost to the repeats that it is among, and start their pause."""
    if tx.config.breakers.for_role(call.role).repeats is None:
        return
    state = state_of(tx, Culprit.smallest(tx, call))
    # The wait before a retry is no pause.
    ended = 0 if has_failed else tx.now.timestamp()
    requests = Requests.read(state.request)
    # Equal requests may be under way side by side. All since the first of them are equal.
    if requests.digest and call.at.timestamp() >= requests.since:
        state.request = requests._replace(calls=requests.calls.with_end(call, ended))
    for conversation, stored in state.conversations.items():
        steps = Steps.read(stored)
        if steps.calls.latest == call.id:
            calls = steps.calls.with_end(call, ended)
            state.conversations[conversation] = steps._replace(calls=calls)
    save(tx, state)


def take_back(tx: Transaction, place: Place) -> None:
    """A turn failed or never ran, so sending it again is a retry and no repeat."""
    if tx.config.breakers.for_role(place.role).repeats is None:
        return
    state = state_of(tx, Culprit.smallest(tx, place))
    requests = Requests.read(state.request)
    if requests.times:
        state.request = requests._replace(times=requests.times - 1)
        save(tx, state)


def _requests_like(state: BreakerState, fingerprint: Fingerprint, now: float) -> Requests:
    latest = Requests.read(state.request)
    if latest.digest == fingerprint.request and not latest.calls.are_over(latest.at, now):
        return latest
    return Requests(fingerprint.request, 0, now, now)


def _with_step(state: BreakerState, fingerprint: Fingerprint, now: float) -> Steps | None:
    """The steps of the turn's conversation, once the turn's own is added."""
    if not fingerprint.step:
        return None
    kept = state.conversations.get(fingerprint.conversation)
    before = Steps.read(kept) if kept else None
    if before is None or before.calls.are_over(before.at, now):
        before = Steps("", [], [], [0] * LONGEST_CYCLE, now, now)
    if before.position == fingerprint.position:
        return before
    matches = [0] * LONGEST_CYCLE
    for place, digest in enumerate(before.digests):
        if digest == fingerprint.step:
            matches[place] = before.matches[place] + 1
    return Steps(
        fingerprint.position,
        [fingerprint.step, *before.digests][:LONGEST_CYCLE],
        [fingerprint.tool, *before.tools][:LONGEST_CYCLE],
        matches,
        # A new step was paid for by the call before this one.
        before.since if any(matches) else before.at,
        now,
        before.calls if any(matches) else Calls(),
    )


def _cycle_length(steps: Steps, most: int) -> int:
    """The length of the shortest cycle that has gone round `most` times, or 0."""
    return next((n for n in range(1, LONGEST_CYCLE + 1) if steps.rounds(n) >= most), 0)


def _describe_cycle(steps: Steps, length: int) -> str:
    tools, rounds = " then ".join(reversed(steps.tools[:length])), steps.rounds(length)
    if length == 1:
        return f"called {tools} {rounds:,} times with the same result"
    return f"called {tools}, {rounds:,} times over, with the same results"


def _make_room(state: BreakerState) -> None:
    conversations = state.conversations
    if len(conversations) > MAX_CONVERSATIONS:
        del conversations[min(conversations, key=lambda each: Steps.read(conversations[each]).at)]
