"""Random histories, played against the product and against a model that shares none of its code."""

from datetime import datetime, timedelta
from decimal import Decimal

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from budgets.maintenance import audit
from budgets.reports import status
from budgets.rules.limit_diff import INHERIT
from budgets.rules.names import new_id
from budgets.store.transaction import read
from budgets.turns import settlement
from hitl.accounts import people
from hitl.approvals import answers
from hitl.models import Person
from tests.invariants.model import FORMATS, Model, Turn
from tests.support.cast import Agent, empty_tables, open_cards, raise_to, set_limit

START = datetime.fromisoformat("2026-03-29T23:00Z")
NAMES = [("brain", ""), ("role", "a"), ("role", "b"), ("scenario", "s"), ("scenario", "t")]
BUDGETS = [(*name, window) for name in NAMES for window in FORMATS]

dollars = st.integers(0, 6)
ceilings = st.sampled_from(["hard", "soft"])
slots = st.sampled_from(BUDGETS + [(s, "", w) for s in ("role", "scenario") for w in FORMATS])


def place(budget):
    return " ".join(filter(None, budget))


class History(RuleBasedStateMachine):
    def __init__(self, clock):
        super().__init__()
        self.clock, self.model = clock, Model(START)
        clock(START.isoformat())
        empty_tables()
        self.agent, self.owner = Agent(), people.add(Person(name="owner"))

    @initialize(limits=st.lists(st.tuples(slots, st.integers(0, 12), ceilings), min_size=3))
    def start_with_limits(self, limits):
        for limit in limits:
            self.change_limit(*limit)

    @rule(
        slot=slots, amount=st.integers(0, 12) | st.sampled_from([None, INHERIT]), ceiling=ceilings
    )
    def change_limit(self, slot, amount, ceiling):
        set_limit(place(slot), amount, ceiling=ceiling)
        self.model.limits[slot] = amount, ceiling
        if amount == INHERIT:
            del self.model.limits[slot]

    @rule(
        asks=st.lists(
            st.tuples(st.sampled_from("ab"), st.sampled_from("st"), dollars, st.booleans()),
            min_size=1,
            max_size=3,
        ),
        ttl=st.sampled_from([60, 7200]),
    )
    def ask(self, asks, ttl):
        for role, scenario, usd, charges in asks:
            now, names = self.model.now, {"role": role, "scenario": scenario}
            ends = now + timedelta(seconds=ttl)
            turn = Turn(new_id(), {"brain": "", **names}, now, usd, ends, charges)
            given = self.agent.verdict(usd, id=turn.id, ttl=ttl, charge_on_expiry=charges, **names)
            assert given == self.model.ask(turn)

    @precondition(lambda self: any(turn.state != "settled" for turn in self.model.turns))
    @rule(data=st.data(), usd=dollars | st.none(), times=st.integers(1, 2))
    def settle_or_void(self, data, usd, times):
        turn = data.draw(st.sampled_from([t for t in self.model.turns if t.state != "settled"]))
        for _ in range(times):
            if usd is None:
                settlement.void(self.agent.key, turn.id).commit()
            else:
                self.agent.settle(turn.id, usd)
        turn.state, turn.cost = "voided" if usd is None else "settled", usd or 0

    @rule(minutes=st.sampled_from([1, 30, 60, 24 * 60, 3 * 24 * 60]))
    def let_time_pass(self, minutes):
        self.model.now += timedelta(minutes=minutes)
        self.clock(self.model.now.isoformat())

    @precondition(lambda self: self.model.cards)
    @rule(data=st.data(), choice=st.sampled_from(["half", "double", "amount", "cancel"]))
    def answer(self, data, choice):
        window = data.draw(st.sampled_from(sorted(self.model.cards)))
        budget, limit = window[:3], self.model.cards[window].limit
        added = {"half": Decimal(limit) / 2, "double": limit, "amount": 3, "cancel": 0}[choice]
        if added or choice == "cancel":
            answers.answer(self.cards()[budget].id, self.owner, "dashboard", choice, "+3", True)
            self.model.answer(budget, added)

    @rule(budget=st.sampled_from(BUDGETS), added=st.integers(1, 5))
    def raise_with_no_card(self, budget, added):
        if (limit := self.model.limit(budget)) is not None:
            raise_to(place(budget), limit + added)
            self.model.add(budget, added)

    def cards(self):
        ends = ((card, card.incident.period_end) for card in open_cards())
        current = [card for card, end in ends if end is None or end > self.model.now]
        by_budget = {card.incident.budget[:3]: card for card in current}
        assert len(by_budget) == len(current)
        return by_budget

    @invariant()
    def both_agree(self):
        self.model.catch_up()
        assert set(self.cards()) == {window[:3] for window in self.model.cards}
        balances = status.balances(read(), [(*name, "") for name in NAMES])
        given = {
            s.budget[:3]: tuple(Decimal(a) / 10**9 for a in (s.effective, s.spent, s.reserved))
            for s in balances
        }
        limited = [budget for budget in BUDGETS if self.model.limit(budget) is not None]
        assert given == {b: (self.model.limit(b), *self.model.figures(b)) for b in limited}

    def teardown(self):
        assert audit.wrong_totals() == []


def test_the_product_does_what_the_model_does(migrated, clock):
    seeded = settings(
        max_examples=20,
        stateful_step_count=40,
        derandomize=True,
        deadline=None,
        database=None,
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(lambda: History(clock), settings=seeded)
