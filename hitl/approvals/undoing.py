"""Taking back the answer to a card: its raise, or its Cancel."""

from budgets.approvals import incidents
from budgets.controls import raises
from budgets.models import Incident, Raise, Request, Trip
from budgets.rules.actors import Actor
from budgets.rules.errors import Rejected
from budgets.store.transaction import Transaction

UNDONE = "The answer was undone."


def can_undo(tx: Transaction, state: Incident | Request | Trip) -> bool:
    if isinstance(state, Trip):
        return False
    return not state.is_pending and (_is_muting(tx, state) or bool(_raises_in_force(tx, state)))


def undo(tx: Transaction, actor: Actor, state: Incident | Request | Trip) -> None:
    if isinstance(state, Trip) or not can_undo(tx, state):
        raise Rejected("conflict", "This card has no answer in force that can be undone.")
    state.outcome += f" {UNDONE}"
    if isinstance(state, Request):
        state.save()
    elif _is_muting(tx, state):
        incidents.ask_again(tx, state, actor)
    else:
        tx.incidents.save(state)
    for granted in _raises_in_force(tx, state):
        raises.undo(tx, actor, granted.id)


def _is_muting(tx: Transaction, state: Incident | Request) -> bool:
    if not isinstance(state, Incident):
        return False
    return state.muted_up_to is not None and not incidents.has_turned(tx, state)


def _raises_in_force(tx: Transaction, state: Incident | Request) -> list[Raise]:
    granted = Raise.objects.filter(card=state.id, undone_at=None)
    return [each for each in granted if each.period == tx.periods.key(each.window)]
