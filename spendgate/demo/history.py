"""Plays the fleet's past weeks through the real services, with the clock set back."""

from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from functools import partial
from itertools import cycle
from random import Random
from zoneinfo import ZoneInfo

from msgspec.structs import replace

from budgets.access import keys, principal
from budgets.accounting.balances import get_raisable_budget
from budgets.approvals import agent_requests
from budgets.controls import agent_keys, apply_limits, freezes, raises
from budgets.models import Key, Request
from budgets.rules.amounts import Typed, to_amount
from budgets.rules.breakers import EVERY_ROLE, Breakers
from budgets.rules.config import Config
from budgets.rules.limit_diff import Change
from budgets.rules.limits import Budget, Slot
from budgets.rules.subject import Subject
from budgets.store.transaction import locked
from hitl.accounts import people
from hitl.approvals import answers
from hitl.approvals.kinds.base import Answer
from hitl.approvals.kinds.request import APPROVE, REJECT
from hitl.outbox.dispatch import dispatch
from spendgate.demo import fleet, sessions, teams
from spendgate.demo.player import OWNER, Player

DAYS = 35
BREAKERS = Breakers({EVERY_ROLE: {"repeats": 10, "failures": 20}})
UNPRICED = "No price is known for support-tuned-v2, so a high fallback rate was used."
ZONES = (
    "Pacific/Honolulu",
    "America/Los_Angeles",
    "America/New_York",
    "America/Sao_Paulo",
    "Europe/Berlin",
    "Asia/Dubai",
    "Asia/Singapore",
    "Australia/Sydney",
    "Pacific/Auckland",
)

Happening = tuple[datetime, Callable[[], object]]


def play() -> str:
    """Returns the token of the fleet's key. Some cards and paused runs are left waiting."""
    with locked() as tx:
        now = tx.now
        # Where it is afternoon, today has something to show and its cards stay open for hours.
        zone = min(ZONES, key=lambda name: abs(now.astimezone(ZoneInfo(name)).hour - 15))
        today = now.astimezone(ZoneInfo(zone)).replace(hour=0, minute=0, second=0, microsecond=0)
        tx.now = today - timedelta(days=DAYS)
        apply_limits.commit(tx, OWNER, lambda _: Config(zone, fleet.LIMITS, breakers=BREAKERS))
        token = agent_keys.add(tx, OWNER, "fleet")
        player = Player(tx, keys.find(token), now)
        held = teams.add(tx, OWNER)
        past = [*_work(player, today), *_sessions(player, held, today), *_decisions(player, today)]
        for at, happen in sorted(past, key=lambda happening: happening[0]):
            if at < now - timedelta(hours=1):
                player.move_to(at)
                happen()
        _leave_waiting(player, held, now)
    dispatch()
    return token


def _work(player: Player, today: datetime) -> Iterator[Happening]:
    random, customers = player.random, cycle(fleet.CUSTOMERS)
    for age in range(DAYS, -1, -1):
        day = today - timedelta(days=age)
        # The fleet has been growing, and is quieter at weekends.
        pace = (1.15 - age / DAYS / 3) * (0.55 if day.weekday() > 4 and age else 1)
        for name, scenario in fleet.SCENARIOS.items():
            for at in _times(random, day, scenario.daily * pace):
                yield at, partial(player.run, name, fleet.new_input(random))
        for at in _times(random, day, 18 * pace):
            call, labels = fleet.call("support", random), {"customer": next(customers)}
            yield at, partial(player.turn, call, labels=labels, **fleet.CHAT)
        for hour in range(0, 24, 6):
            beat = partial(player.turn, fleet.call("monitor", random), **fleet.HEARTBEAT)
            yield day + timedelta(hours=hour), beat


def _sessions(player: Player, held: dict[str, Key], today: datetime) -> Iterator[Happening]:
    random, whose = Random(11), cycle(held.values())
    for age in range(DAYS, -1, -1):
        for at in _times(random, today - timedelta(days=age), 4 if age < 4 else 1.5):
            calls = list(sessions.calls(random, random.randrange(4, 16)))
            yield at, partial(player.session, next(whose), calls, sessions.new_labels(random))
    # This one keeps missing the cache, and runs into the limit for each session.
    calls = list(sessions.calls(random, 22, cache_misses=0.7))
    costly = partial(player.session, held[teams.TEAMMATE], calls, sessions.new_labels(random))
    yield today - timedelta(hours=7), costly


def _times(random: Random, day: datetime, about: float) -> Iterator[datetime]:
    for _ in range(int(about + random.random())):
        yield day + timedelta(hours=random.triangular(3, 22, 11))


def _decisions(player: Player, today: datetime) -> Iterator[Happening]:
    tx, random = player.tx, player.random

    def limit(slot: Slot, dollars: int) -> None:
        apply_limits.commit(tx, OWNER, Change(slot, to_amount(dollars)))

    def raise_by(budget: Budget, dollars: int) -> None:
        raises.raise_to(
            tx, OWNER, budget, get_raisable_budget(tx, budget).effective + to_amount(dollars)
        )

    def ask(budget: Budget, dollars: int, reason: str, choice: str) -> None:
        request = _ask(player, budget, dollars, reason)
        player.pass_time(minutes=12)
        answers.decide(tx, OWNER, request, Answer(choice))

    def freeze_for_a_while(role: str) -> None:
        freezes.freeze(tx, principal.owner(OWNER.name, "telegram"), Subject("role", role))
        player.pass_time(minutes=25)
        freezes.unfreeze(tx, OWNER, Subject("role", role))

    def use_unpriced_model() -> None:
        role, cost = fleet.call("support", random, size=12)
        model = "support-tuned-v2"
        unknown = replace(cost, model=model, guessed_model=model, estimate=True, note=UNPRICED)
        player.turn(fleet.Call(role, unknown), **fleet.CHAT)

    reviews = Budget("scenario", "pr-review", "day")
    happenings: list[tuple[float, Callable[[], object]]] = [
        (24.4, partial(player.run, "market-research", fleet.new_input(random, 3))),
        (19.6, partial(limit, Slot("role", "reviewer", "day"), 8)),
        (16.5, partial(ask, reviews, 30, "The release branch has 60 changes.", REJECT)),
        (13.4, partial(player.run, "newsletter", fleet.new_input(random, 3))),
        (11.3, partial(freeze_for_a_while, "researcher")),
        (9.5, partial(ask, reviews, 5, "A large refactoring is in review.", APPROVE)),
        (8.6, partial(limit, Slot("brain", "", "day"), 45)),
        (6.4, partial(player.run, "market-research", fleet.new_input(random, 3.5))),
        (4.5, partial(raise_by, Budget("role", "researcher", "month"), 30)),
        *((days, use_unpriced_model) for days in (2.5, 2.4, 1.6, 1.3, 0.5)),
    ]
    return ((today - timedelta(days=days), happen) for days, happen in happenings)


def _leave_waiting(player: Player, held: dict[str, Key], now: datetime) -> None:
    player.is_watched = False
    player.move_to(now - timedelta(minutes=34))
    player.run("newsletter", fleet.new_input(player.random, 3.2))
    player.move_to(now - timedelta(minutes=16))
    player.run("market-research", fleet.new_input(player.random, 2.6))
    _leave_to_a_lead(player, held[teams.MEMBER])
    player.move_to(now - timedelta(minutes=9))
    random = Random(3)
    calls = sessions.calls(random, 20, cache_misses=0)
    # A lead's own runaway is the owner's to answer.
    player.loop(held[teams.LEAD], calls, sessions.new_labels(random))
    player.move_to(now - timedelta(minutes=3))
    reason = "Fourteen pull requests are waiting for review before tonight's release."
    _ask(player, Budget("scenario", "pr-review", "day"), 8, reason)


def _leave_to_a_lead(player: Player, key: Key) -> None:
    """A member works until their day has run out, and another asks ahead of time."""
    random = Random(5)
    while player.session(key, sessions.calls(random, 10), sessions.new_labels(random)):
        pass
    asker = people.principal_of(people.named(teams.TEAMMATE), "dashboard")
    budget, more = Budget("label", f"person={asker.name}", "day"), Typed(to_amount(5), True)
    reason = "I am moving the checkout to the new payment API this afternoon."
    agent_requests.ask_in_person(player.tx, asker, budget, more, reason)


def _ask(player: Player, budget: Budget, more: int, reason: str) -> Request:
    limit = get_raisable_budget(player.tx, budget).effective + to_amount(more)
    return agent_requests.ask_for_raise(player.tx, player.key, "mcp", budget, limit, reason)
