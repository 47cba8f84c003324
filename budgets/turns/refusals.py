"""Words a refusal, and does what follows from it: a card, a paused run, a skipped one."""

from dataclasses import dataclass, replace

from budgets.accounting.balances import Need, blocking_budgets
from budgets.approvals import incidents
from budgets.breakers import trips
from budgets.breakers.trips import Stop
from budgets.models import Run
from budgets.reports import status
from budgets.rules.verdict import Balance, Verdict
from budgets.runs import serializers, states
from budgets.store.transaction import Transaction
from budgets.turns import busy_budgets
from budgets.turns.types import BREAKER_TRIPPED, Refusal

# How a turn is refused in a run that is paused for one of these reasons.
_CATEGORIES = {"frozen": "frozen", "breaker": BREAKER_TRIPPED, "credit": "credit_exhausted"}


@dataclass(slots=True)
class Refusing:
    """One request that is about to be refused, with a method for each reason."""

    tx: Transaction
    need: Need
    run: Run | None
    attended: bool
    will_wait: bool
    has_asked: bool
    key_digest: str = ""
    is_priced: bool = False

    def busy(self, blocking: list[Balance]) -> Refusal:
        for balance in blocking:
            busy_budgets.note(self.tx, balance, self.need)
        message = f"Other turns have reserved what is left of {_listed(blocking)}. Try again soon."
        return self._answer(Verdict.BUSY.value, message, blocking)

    def frozen(self, subjects: list[str]) -> Refusal:
        message = f"An owner has frozen {' and '.join(subjects)}."
        if not self.will_wait and (run := self._run_to_pause(message)):
            states.pause_for_freeze(self.tx, run, self.need, subjects)
        return self._answer("frozen", message, [])

    def tripped(self, stop: Stop) -> Refusal:
        message = f"A breaker has stopped {stop}."
        if not self.will_wait and (run := self._run_to_pause(message)):
            states.pause_for_breaker(self.tx, run, self.need, stop)
        refusal = self._answer(BREAKER_TRIPPED, f"{message} A person has been asked.", [])
        trip = trips.pending_trip(self.tx, stop.culprit.role)
        return replace(refusal, card=trip.id if trip else "")

    def spent(self, blocking: list[Balance]) -> Refusal:
        # A name that has only ever been refused still has its budgets in the status.
        self.tx.note_spend(replace(self.need, run=""), self.tx.now, {})
        is_final = self._record(self.need, blocking)
        asked = "An owner has declined to raise it." if is_final else "A person has been asked."
        message = f"Out of budget: {_listed(blocking)}. {self.need.note}".strip()
        if (is_final or not self.will_wait) and (run := self._run_to_pause(message)):
            states.pause_for_budget(self.tx, run, self.need, blocking)
        return self._answer(Verdict.REFUSED.value, f"{message} {asked}", blocking, is_final)

    def paused(self, run: Run) -> Refusal:
        message = f'Run "{run.id}" is paused. {run.message}'
        if run.pause_reason != "budget":
            return self._answer(_CATEGORIES[run.pause_reason], message, [])
        need = Need(**run.need)
        blocking = blocking_budgets(self.tx, need)
        return self._answer(Verdict.REFUSED.value, message, blocking, self._record(need, blocking))

    def _record(self, need: Need, blocking: list[Balance]) -> bool:
        """Returns whether one of the budgets has been cancelled."""
        options = {"attended": self.attended, "counts": not self.has_asked}
        recorded = [incidents.record(self.tx, balance, need, **options) for balance in blocking]
        if self.will_wait or self.has_asked:
            for incident in recorded:
                incident.awaited_at = self.tx.now if self.will_wait else None
                self.tx.incidents.save(incident)
        return not all(incident.is_pending for incident in recorded)

    def _run_to_pause(self, message: str) -> Run | None:
        run = self.run
        if run is None or run.state == Run.State.PAUSED:
            return None
        if run.skip_if_stopped and not run.has_turns:
            states.end(self.tx, run, Run.State.SKIPPED, message)
            return None
        return run if run.kind == "workflow" else None

    def _answer(
        self, category: str, message: str, blocking: list[Balance], is_final: bool = False
    ) -> Refusal:
        return Refusal(
            category,
            message,
            blocking,
            budgets=[status.entry(self.tx, balance) for balance in blocking],
            run=serializers.state(self.run) if self.run else None,
            is_final=is_final,
            decisions=self.tx.brain.decisions,
            priced_at=self.tx.brain.revision if self.is_priced else "",
            key_digest=self.key_digest,
            need=self.need,
        )


def _listed(balances: list[Balance]) -> str:
    return "; ".join(map(str, balances))
