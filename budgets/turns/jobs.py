"""The money of a job: a turn with a long lease, which is booked once when the job has ended."""

from collections.abc import Sequence
from datetime import timedelta

from msgspec.structs import replace

from budgets.access.principal import GATEWAY, Action, Principal
from budgets.models import Event, Job, Turn
from budgets.rules.costs import Cost
from budgets.rules.errors import Rejected
from budgets.rules.models import model_name
from budgets.rules.subject import Subject
from budgets.store.transaction import Transaction
from budgets.turns import settlement

# Twice what the providers take. If nobody can look at a job for so long, its reservation is
# charged as an estimate, which the real cost replaces when it is learnt.
LEASE = timedelta(hours=48)


def begin(tx: Transaction, job: Job) -> None:
    """The provider has taken the work of an admitted turn."""
    job.at, job.look_at = tx.now, tx.now
    job.save()
    renew(tx, job.id)


def renew(tx: Transaction, job_id: str) -> None:
    turn = tx.turns.get(job_id)
    if turn and turn.state == Turn.State.OPEN:
        settlement.extend(GATEWAY, job_id, int(LEASE.total_seconds())).apply(tx)


def book(tx: Transaction, job_id: str, costs: Sequence[tuple[str, Cost]]) -> None:
    """`costs` names the model of each. Of several workers that come with them, the first books."""
    was_open, _ = Job.objects.filter(id=job_id).delete()
    if was_open and (turn := tx.turns.get(job_id)):
        settle(tx, turn, costs)


def settle(tx: Transaction, turn: Turn, costs: Sequence[tuple[str, Cost]]) -> None:
    if not costs:
        settlement.void(GATEWAY, turn.id).apply(tx)
        return
    main, others = main_and_others(turn, costs)
    settlement.settle(GATEWAY, turn.id, main, others=others).apply(tx)


def main_and_others(
    turn: Turn, costs: Sequence[tuple[str, Cost]]
) -> tuple[Cost, list[tuple[str, Cost]]]:
    """The cost of the turn's first model, and those of the rest."""
    others = list(costs)
    own = next((each for each in others if model_name(each[0]) == model_name(turn.model)), None)
    if own:
        others.remove(own)
    return own[1] if own else Cost(provider=turn.provider, model=turn.model), others


def as_reserved(turn: Turn, share: float, note: str) -> list[tuple[str, Cost]]:
    """An estimate for each model, where nothing says what a share of the job has used."""
    costs = []
    for model, held in (turn.by_model or {turn.model: turn.reserve}).items():
        amounts = {unit: round(held[unit] * share) for unit in held.keys() & turn.reserve.keys()}
        if any(amounts.values()):
            costs.append((model, replace(settlement.estimate_of(turn, amounts, note), model=model)))
    return costs


def ask_to_cancel(tx: Transaction, actor: Principal, job_id: str) -> Job:
    """The next look tells the provider. The reservation stays until the job has really ended."""
    turn = settlement.find_turn(tx, actor, Action.STEER, job_id)
    job = Job.objects.filter(id=job_id).first()
    if job is None:
        raise Rejected("conflict", "That job has already ended, and its cost is booked.")
    if not job.is_cancel_asked:
        Job.objects.filter(id=job_id).update(is_cancel_asked=True, look_at=tx.now)
        data = {"turn": turn.id, "role": turn.role, "kind": job.kind, "id": job.provider_id}
        summary = f"Job {job.provider_id} of role {turn.role} was cancelled."
        about = Subject("run", turn.run) if turn.run else Subject("key", turn.key)
        place = {"scenario": turn.scenario, "run": turn.run}
        tx.emit(Event.Type.JOB_CANCELLED, summary, data, actor, about=about, **place)
    return job
