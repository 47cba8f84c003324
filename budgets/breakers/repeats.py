"""The breaker for work that repeats itself.

It counts two things for each culprit: equal requests in a row, and, within each conversation, the
same tool calls with the same results, alone or in a short cycle.
"""

from dataclasses import dataclass
from typing import NamedTuple

from budgets.breakers import trips
from budgets.breakers.culprits import Culprit, save, state_of
from budgets.breakers.trips import Stop
from budgets.models import BreakerState
from budgets.rules.breakers import REPEATS
from budgets.store.rollups import Place
from budgets.store.transaction import Transaction

LONGEST_CYCLE = 4
# For each culprit. The one that has been silent the longest makes way.
MAX_CONVERSATIONS = 16
# Work that comes back after this long is on a schedule, not in a loop.
FORGET_SECONDS = 15 * 60


@dataclass(frozen=True, slots=True)
class Fingerprint:
    """What a turn is about to do, as short digests."""

    request: str
    # The rest is for a request in a conversation that has used tools. Which conversation it is:
    conversation: str = ""
    # Differs from one of its requests to the next, but is the same for a retry.
    position: str = ""
    # The tool calls that the request answers, with their results. Empty if it answers none.
    step: str = ""
    tool: str = ""


class Requests(NamedTuple):
    """The latest request of a culprit, and how many like it have come in a row."""

    digest: str = ""
    times: int = 0
    since: float = 0
    at: float = 0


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

    def rounds(self, length: int) -> int:
        return self.matches[length - 1] // length + 1


def check(tx: Transaction, place: Place, fingerprint: Fingerprint) -> bool:
    """Trip the breaker if this turn would repeat too often. Returns whether it is stopped."""
    most = tx.config.breakers.for_role(place.role).repeats
    if most is None:
        return False
    culprit, now = Culprit.smallest(place), tx.now.timestamp()
    state = state_of(tx, culprit)
    requests, steps = _requests_like(state, fingerprint, now), _with_step(state, fingerprint, now)
    if steps and (length := _cycle_length(steps, most)):
        evidence, since = _describe_cycle(steps, length), steps.since
        has_just_begun = steps.rounds(length) == most
    elif requests.times >= most:
        evidence, since = f"sent the same request {requests.times:,} times", requests.since
        has_just_begun = requests.times == most
    else:
        return False
    stop = Stop(REPEATS, culprit, evidence, since, now, place.labels.get("project", ""))
    return trips.trip_breaker(tx, stop, has_just_begun=has_just_begun)


def count(tx: Transaction, place: Place, fingerprint: Fingerprint) -> None:
    """Count a turn that has been admitted. One that was refused cost nothing, and is no repeat."""
    if tx.config.breakers.for_role(place.role).repeats is None:
        return
    state, now = state_of(tx, Culprit.smallest(place)), tx.now.timestamp()
    requests = _requests_like(state, fingerprint, now)
    state.request = Requests(requests.digest, requests.times + 1, requests.since, now)
    if steps := _with_step(state, fingerprint, now):
        state.conversations[fingerprint.conversation] = steps
        _make_room(state)
    else:
        # Someone has spoken to the agent, so what it does next is a new answer.
        state.conversations.pop(fingerprint.conversation, None)
    save(tx, state)


def take_back(tx: Transaction, place: Place) -> None:
    """A turn failed or never ran, so sending it again is a retry and no repeat."""
    if tx.config.breakers.for_role(place.role).repeats is None:
        return
    state = state_of(tx, Culprit.smallest(place))
    requests = Requests(*state.request)
    if requests.times:
        state.request = requests._replace(times=requests.times - 1)
        save(tx, state)


def reset(state: BreakerState) -> None:
    state.request, state.conversations = [], {}


def _requests_like(state: BreakerState, fingerprint: Fingerprint, now: float) -> Requests:
    latest = Requests(*state.request)
    if latest.digest == fingerprint.request and now - latest.at < FORGET_SECONDS:
        return latest
    return Requests(fingerprint.request, 0, now, now)


def _with_step(state: BreakerState, fingerprint: Fingerprint, now: float) -> Steps | None:
    """The steps of the turn's conversation, once the turn's own is added."""
    if not fingerprint.step:
        return None
    kept = state.conversations.get(fingerprint.conversation)
    before = Steps(*kept) if kept else None
    if before is None or now - before.at >= FORGET_SECONDS:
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
        del conversations[min(conversations, key=lambda each: Steps(*conversations[each]).at)]
