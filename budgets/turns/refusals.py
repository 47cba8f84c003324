"""Words a refusal, and does what follows from it: a card, a paused run, a skipped one."""

import math
from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from budgets.access import keys
from budgets.accounting.balances import Need, blocking_budgets
from budgets.approvals import incidents
from budgets.models import Key, Run
from budgets.reports import status
from budgets.rules import allowances
from budgets.rules.limits import Budget
from budgets.rules.subject import Subject
from budgets.rules.time_text import moment
from budgets.rules.verdict import Balance, Verdict
from budgets.runs import serializers, states
from budgets.runs.holds import Hold
from budgets.store.transaction import Transaction
from budgets.turns import busy_budgets
from budgets.turns.types import Ask, Refusal


@dataclass(slots=True)
class Refusing:
    """One request that is about to be refused, with a method for each reason."""

    tx: Transaction
    key: Key
    ask: Ask
    need: Need
    run: Run | None
    will_wait: bool
    has_asked: bool

    def held(self, hold: Hold) -> Refusal:
        if self.run and not hold.bars_release:
            return self._paused(self.run, hold)
        if not self.will_wait and (run := self._run_to_pause(hold.cause)):
            states.pause_for_hold(self.tx, run, self.need, hold)
        # A run's runner hears when it is ready, and should not hold on to it meanwhile.
        is_parked = self.run and (self.run.state == Run.State.PAUSED or self.run.has_ended)
        seconds = 0 if is_parked else hold.retry_after
        refusal = self._answer(hold.category, f"{hold.cause} {hold.advice}", [], seconds=seconds)
        return replace(refusal, held_by=hold.reason, card=hold.card)

    def blocked(self, blocking: list[Balance]) -> Refusal:
        spent = [balance for balance in blocking if balance.verdict is Verdict.REFUSED]
        if lasting := [balance for balance in spent if not balance.budget.is_rate_limit]:
            return self._spent(allowances.deciding(lasting))
        return self._too_fast(spent) if spent else self._busy(blocking)

    def _too_fast(self, blocking: list[Balance]) -> Refusal:
        """A rate limit leaves no trace: no event, no card and no paused run."""
        message = f"Over a rate limit: {self._listed(blocking)}."
        if too_large := [balance for balance in blocking if not balance.fits_afresh]:
            return self._answer(Verdict.REFUSED.value, message, too_large, is_final=True)
        seconds = math.ceil((self.tx.periods.minute.end - self.tx.now).total_seconds())
        return self._answer("rate_limited", message, blocking, is_final=True, seconds=seconds)

    def _busy(self, blocking: list[Balance]) -> Refusal:
        for balance in blocking:
            if balance.asks:
                busy_budgets.note(self.tx, balance, self.need)
        message = (
            f"Other turns have reserved what is left of {self._listed(blocking)}. Try again soon."
        )
        return self._answer(Verdict.BUSY.value, message, blocking)

    def _spent(self, blocking: list[Balance]) -> Refusal:
        # A name that has only ever been refused still has its budgets in the status.
        self.tx.note_spend(replace(self.need, run=""), self.tx.now, {})
        is_final = self._record(self.need, blocking)
        message = f"Out of budget: {self._listed(blocking)}. {self.need.note}".strip()
        if (is_final or not self.will_wait) and (run := self._run_to_pause(message)):
            states.pause_for_budget(self.tx, run, self.need, blocking)
        if blocking[0].asks:
            message += f" {self._ways_on(self._shown(blocking), is_declined=is_final)}"
        return self._answer(Verdict.REFUSED.value, message, blocking, is_final)

    def _paused(self, run: Run, hold: Hold) -> Refusal:
        blocking, is_final = [], False
        if hold.reason == "budget":
            need = Need.read(run.need)
            blocking = allowances.deciding(blocking_budgets(self.tx, need))
            is_final = self._record(need, blocking)
        refusal = self._answer(hold.category, hold.cause, blocking, is_final)
        if refusal.is_for_customer:
            return replace(refusal, message=f'Run "{run.id}" is paused. {refusal.message}')
        return refusal

    def _shown(self, balances: list[Balance]) -> list[Balance]:
        return [keys.as_shown(self.tx, self.need, balance) for balance in balances]

    def _listed(self, balances: list[Balance]) -> str:
        return "; ".join(
            balance.with_figures(_name(balance.budget)) for balance in self._shown(balances)
        )

    def _entry(self, balance: Balance, customers: list[Subject]) -> dict[str, Any]:
        if customers and balance.budget.subject not in customers:
            return status.entry(self.tx, replace(balance, is_hidden=True)) | {"card": None}
        return status.entry(self.tx, balance)

    def _record(self, need: Need, blocking: list[Balance]) -> bool:
        """Returns whether there is no answer to wait for: nobody is asked, or one has said no."""
        attended = self.ask.attended and not (self.run or self.need.ancestors or self.has_asked)
        options = {"attended": attended, "counts": not self.has_asked}
        recorded = [incidents.record(self.tx, balance, need, **options) for balance in blocking]
        if self.will_wait or self.has_asked:
            for incident in filter(None, recorded):
                incident.awaited_at = self.tx.now.timestamp() if self.will_wait else 0
                self.tx.cards.save(incident)
        return not all(incident and incident.is_pending for incident in recorded)

    def _run_to_pause(self, message: str) -> Run | None:
        run = self.run
        if run is None or run.state == Run.State.PAUSED:
            return None
        if run.skip_if_stopped and not run.has_turns:
            states.end(self.tx, run, Run.State.SKIPPED, message)
            return None
        return run if run.kind == "workflow" else None

    def _answer(
        self,
        category: str,
        message: str,
        blocking: list[Balance],
        is_final: bool = False,
        seconds: int = 0,
    ) -> Refusal:
        """`message` is for the company's own people. Only here is it put in a customer's words."""
        # Whoever holds a personal key is one of the company's own people.
        labels = {} if self.key.holder else self.need.labels
        customers, shown = allowances.customers_in(self.tx.config, labels), self._shown(blocking)
        reworded = allowances.refusal(category, shown, customers, seconds, self.tx.calendar.zone)
        return Refusal(
            category,
            reworded or message,
            blocking,
            budgets=[self._entry(balance, customers) for balance in shown],
            run=serializers.state(self.run) if self.run else None,
            is_final=is_final,
            retry_after=seconds,
            decisions=self.tx.brain.decisions,
            priced_at=self.tx.brain.revision if self.ask.fit else "",
            key=self.key,
            need=self.need,
            full_message=message if reworded else "",
        )

    def _ways_on(self, blocking: list[Balance], *, is_declined: bool) -> str:
        """What the reader of a budget's refusal can do about it."""
        if is_declined and self.key.holder:
            advice = "A raise was declined. Ask again, with a reason, if the work cannot wait"
        elif is_declined:
            advice = "An owner has declined to raise it. Ask an owner if the work cannot wait"
        else:
            advice = "A person has been asked. Try again once they have raised it"
        refills = [b.resets_at for b in blocking if b.resets_at and b.fits_afresh]
        if len(refills) == len(blocking):
            until = " until" if is_declined else ", or after"
            advice += f"{until} it refills on {moment(max(refills), self.tx.calendar.zone)}"
        if all(balance.left for balance in blocking):
            advice += ". A request with less input, or a lower cap on its output, may still fit"
        return f"{advice}."


def _name(budget: Budget) -> str:
    return f"all agents ({budget})" if budget.subject.is_all_agents else str(budget)
