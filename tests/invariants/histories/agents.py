"""What agents do in a history. Each command comes with the answer that the model expects."""

from dataclasses import replace
from datetime import timedelta

from msgspec import structs

from budgets.breakers.repeats import Fingerprint
from budgets.models import Entry
from budgets.rules.amounts import to_amount
from budgets.rules.costs import Cost
from budgets.runs import agent_actions
from budgets.store.writer import commit_all
from budgets.turns import admission, settlement, usage_reports
from budgets.turns.types import Ask
from tests.invariants.histories import model
from tests.invariants.histories.history import LABELS, History, outcome
from tests.invariants.histories.money import Work


class Agents(History):
    # The work that is being asked for again and again.
    looping = None

    def agents_act(self):
        size = self.random.choice([1, 1, 2, 5])
        self.note("in one commit:")
        kinds = [self.ask, self.ask_as_sub_agent, self.end_turn, self.report]
        commands, expected = [], []
        for make in self.random.choices(kinds, [4, 4, 4, 1], k=size):
            command, answer = make(is_alone=size == 1) or self.ask(is_alone=size == 1)
            commands.append(command)
            expected.append(answer)
            self.log[-1] += f" → {answer}"
            self.model.catch_up()
        assert list(map(outcome, commit_all(commands))) == expected

    def some_key(self, work):
        """Mostly a live key that may touch this work, and sometimes any key at all."""
        keys = self.model.keys
        fit = [k for k in keys if not self.model.key_error(k, work)]
        fit = [k for k in fit if not self.model.key_error(k, *work.ancestors[-1:])]
        return self.random.choice(fit if self.random.random() < 0.93 else list(keys))

    def new_work(self, parent=None):
        released = [id for id, run in self.model.runs.items() if run.allowance is not None]
        run = self.random.choice(["", f"run{next(self.ids)}", self.pick(self.model.runs) or ""])
        run = parent.run if parent else self.pick(released) or run
        scenario = (parent or self.model.runs.get(run) or self).scenario
        work = Work(f"work{next(self.ids)}", "", self.random.choice("ab"), scenario, run)
        work.ancestors = [*parent.ancestors, parent] if parent else []
        work.labels = self.random.choice(LABELS[2:4] if self.has_customers else LABELS)
        has_session = self.has_breakers and self.random.random() < 0.3
        session = self.random.choice("12") if has_session else ""
        work.key = self.some_key(work)
        if session:
            # Two bindings that choose one name get two sessions, which test_isolation.py shows.
            binding = self.model.keys[work.key]
            parts = session, binding.role, binding.scenario, *binding.pins.values()
            work.labels = work.labels | {"session": "-".join(parts)}
        # A caller with a pinned label need not give it.
        if self.model.keys[work.key].pins and self.random.random() < 0.5:
            work.labels = {}
        return work

    @property
    def scenario(self):
        return self.random.choice("st")

    def ask(self, is_alone, parent=None, turn=None):
        turn, ttl = turn or self.new_work(parent), self.random.choice([60, 7200, 7 * 86_400])
        turn.reserved, turn.charges = self.some_dollars(), self.random.random() < 0.5
        turn.ends = self.model.now + timedelta(seconds=ttl)
        names = turn.role, turn.scenario, turn.run, parent.id if parent else ""
        reserve = {"usd": to_amount(turn.reserved)}
        ask = Ask(turn.id, *names, reserve=reserve, ttl=ttl, charge_on_expiry=turn.charges)
        fingerprint = Fingerprint(turn.fingerprint) if turn.fingerprint else None
        ask = structs.replace(ask, labels=turn.labels, fingerprint=fingerprint)
        terms = turn.labels, turn.fingerprint, turn.reserved, ttl, turn.charges
        self.note(" ", turn.key, "asks", turn.id, names, *terms)
        return admission.admit(self.agents[turn.key].key, ask), self.model.ask(turn)

    def ask_as_sub_agent(self, is_alone):
        turns = [turn for turn in self.money.work if turn.ends and len(turn.ancestors) < 4]
        still_open = [turn for turn in turns if turn.state == "open"]
        released = [turn for turn in still_open if turn.allowance is not None]
        parent = self.pick(self.random.choice([turns, still_open, released or still_open]))
        return parent and self.ask(is_alone, parent)

    def end_turn(self, is_alone):
        turns = [turn for turn in self.money.work if turn.ends]
        # The room that a refunded estimate makes is found by the next sweep, not within its commit.
        turns = [turn for turn in turns if is_alone or turn.state != "expired"]
        unsettled = [turn for turn in turns if turn.state in ("open", "expired")]
        if not (turn := self.pick(self.random.choice([turns, unsettled, unsettled]))):
            return None
        is_by_own_key = self.random.random() < 0.9 and not self.model.keys[turn.key].is_revoked
        name = turn.key if is_by_own_key else self.some_key(turn)
        cost = self.random.choice([turn.cost, self.some_dollars()])
        key = self.agents[name].key
        if self.random.random() < 0.2:
            self.note(" ", name, "voids", turn.id)
            return settlement.void(key, turn.id), self.model.void(name, turn)
        if turn.state == "settled" and turn.id in self.corrected:
            return None
        self.note(" ", name, "settles", turn.id, cost)
        command = settlement.settle(key, turn.id, Cost(to_amount(cost)))
        return command, self.model.settle(name, turn, cost)

    def report(self, is_alone):
        work, cost = self.new_work(), self.some_dollars()
        names = work.role, work.scenario, work.run
        self.note(" ", work.key, "reports", work.id, names, work.labels, cost)
        report = usage_reports.Report(work.id, Cost(to_amount(cost)), *names, labels=work.labels)
        return usage_reports.record(self.agents[work.key].key, report), self.model.report(
            work, cost
        )

    def repeat_a_turn(self):
        """An agent asks again and again for what it asked for before, or for something new."""
        self.looping = like = self.random.choice([self.looping, self.new_work()]) or self.new_work()
        for _ in range(self.random.randint(1, 4)):
            turn = replace(like, id=f"work{next(self.ids)}")
            turn.fingerprint = self.random.choice(["same"] * 6 + ["other", ""])
            command, expected = self.ask(is_alone=True, turn=turn)
            self.log[-1] += f" → {expected}"
            assert [*map(outcome, commit_all([command]))] == [expected]
            self.model.catch_up()

    def end_a_run(self):
        runs = self.model.runs
        begun = [id for id, run in runs.items() if run.role and not run.has_ended]
        if id := self.pick(id for id in begun if len(self.model.customers_of(id)) == 1):
            state = self.random.choice(["failed", "failed", "failed", "completed"])
            self.note("end", id, "as", state)
            self.agents["key1"].do(agent_actions.end, id, state, "null", "", None)
            self.model.end(id)
            self.model.breakers.end_run(runs[id], state, *self.model.customers_of(id))

    def create_a_capped_run(self):
        labels = self.random.choice(LABELS)
        new = agent_actions.NewRun(f"run{next(self.ids)}", self.scenario, labels=labels)
        cap = self.money.caps[new.id] = self.random.randint(1, 8)
        self.note("create", new.id, new.scenario, labels, "with a cap of", cap)
        self.agents["key1"].do(agent_actions.create, replace(new, cap=to_amount(cap)))
        self.model.runs[new.id] = model.Run(new.scenario, labels=labels)

    @property
    def corrected(self):
        return set(Entry.objects.exclude(corrects=None).values_list("turn", flat=True))
