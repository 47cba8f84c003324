"""An owner's answer to a card, from any channel."""

from budgets.accounting.balances import Need, blocking_budgets, get_raisable_budget
from budgets.approvals import agent_requests, incidents, lifecycle
from budgets.controls import apply_limits, raises
from budgets.models import CardState, Incident, Request, Run
from budgets.rules.actors import Actor
from budgets.rules.amounts import read_typed, show
from budgets.rules.errors import Invalid, Rejected
from budgets.rules.verdict import Balance
from budgets.runs import states
from budgets.runs.resuming import review
from budgets.store.transaction import Transaction, locked
from hitl.accounts import people
from hitl.models import Card, Person

HALF, DOUBLE, AMOUNT, CANCEL = "half", "double", "amount", "cancel"
APPROVE, REJECT = "approve", "reject"
CONFIRM_ABOVE = 10


class NeedsConfirmation(Rejected):
    """Send the answer again, with `limit` as the amount and `confirmed` set."""

    def __init__(self, limit: int, balance: Balance) -> None:
        new, now = (show(a, balance.budget.unit, exact=True) for a in (limit, balance.effective))
        message = f"{new} is more than {CONFIRM_ABOVE} times the limit of {now}. Are you sure?"
        super().__init__("needs_confirmation", message)
        self.limit = limit


def answer(
    card_id: str,
    person: Person,
    channel: str,
    choice: str,
    typed: str = "",
    confirmed: bool = False,
) -> CardState:
    """Decide a card, and return it with its outcome. `typed` is the text of an amount.

    A card that has already been decided raises `already_decided`, which says by whom and how.
    """
    with locked() as tx:
        actor = people.actor_for(person, channel)
        card = Card.objects.filter(id=card_id).select_related("request").first()
        state = (card.request or tx.incidents.get(card.id)) if card else None
        if state is None:
            raise Rejected("not_found", "There is no such card.")
        if not state.is_pending:
            raise Rejected("already_decided", outcome_of(state))
        decide(tx, actor, state, choice, typed, confirmed)
        return state


def decide(
    tx: Transaction,
    actor: Actor,
    state: Incident | Request,
    choice: str,
    typed: str = "",
    confirmed: bool = False,
) -> None:
    """Carry out the answer to a pending question, from someone known to be an owner."""
    if isinstance(state, Incident):
        _answer_incident(tx, actor, state, choice, typed, confirmed)
    else:
        _answer_request(tx, actor, state, choice)


def outcome_of(state: CardState) -> str:
    if not state.closed_by:
        return state.outcome
    where = {"dashboard": "on the dashboard", "telegram": "on Telegram"}[state.closed_via]
    return f"Decided by {state.closed_by} {where}. {state.outcome}"


def typed_limit(balance: Balance, typed: str, confirmed: bool) -> int:
    """The effective limit that an owner has typed, for a card or for a raise with none."""
    limit = read_typed(typed, balance.budget.unit).applied_to(balance.effective)
    balance.raise_to(limit)
    if limit > balance.effective * CONFIRM_ABOVE and not confirmed:
        raise NeedsConfirmation(limit, balance)
    return limit


def button_raises(incident: Incident) -> dict[str, int]:
    """What each button adds. One that would add nothing is left out."""
    added = {HALF: incident.limit // 2, DOUBLE: incident.limit}
    return {choice: amount for choice, amount in added.items() if amount}


def _answer_incident(
    tx: Transaction, actor: Actor, incident: Incident, choice: str, typed: str, confirmed: bool
) -> None:
    if choice not in (*button_raises(incident), AMOUNT, CANCEL):
        raise Invalid("This card does not offer that answer.")
    if incidents.has_turned(tx, incident):
        outcome = "The window has turned and the budget has refilled, so nothing was raised."
        lifecycle.close(tx, incident, Incident.Status.EXPIRED, outcome)
        return
    balance = get_raisable_budget(tx, incident.budget)
    if choice == CANCEL:
        _cancel(tx, actor, incident, balance)
        return
    if choice == AMOUNT:
        limit = typed_limit(balance, typed, confirmed)
    else:
        limit = balance.effective + button_raises(incident)[choice]
    raises.grant(tx, actor, balance, balance.raise_to(limit), incident.id)
    was, now = (show(amount, incident.unit, exact=True) for amount in (balance.effective, limit))
    outcome = f"Raised from {was} to {now}."
    if blocking := blocking_budgets(tx, Need(**incident.need)):
        outcome += f" The work is still stopped by {'; '.join(map(str, blocking))}."
    lifecycle.close(tx, incident, Incident.Status.RAISED, outcome, actor)
    review(tx, "the budget was raised", raised_from_card=incident.budget)


def _cancel(tx: Transaction, actor: Actor, incident: Incident, balance: Balance) -> None:
    incident.muted_up_to = balance.effective
    incident.muted_early = balance.spent < balance.effective
    outcome = f"Cancelled. The limit stays at {show(balance.effective, incident.unit, exact=True)}."
    run = tx.runs.get(incident.run) if incident.window == "run" else None
    outcome += " The run is cancelled too." if run else ""
    lifecycle.close(tx, incident, Incident.Status.CANCELLED, outcome, actor)
    if run:
        incident.muted_up_to = None
        states.end(tx, run, Run.State.CANCELLED, "An owner cancelled its card.", actor)


def _answer_request(tx: Transaction, actor: Actor, request: Request, choice: str) -> None:
    if choice not in (APPROVE, REJECT):
        raise Invalid("This card does not offer that answer.")
    agent_requests.expire_if_outdated(tx, request)
    if not request.is_pending:
        return
    if choice == REJECT:
        lifecycle.close(tx, request, Request.Status.REJECTED, "Rejected. Nothing changed.", actor)
        return
    lifecycle.close(tx, request, Request.Status.APPROVED, f"Approved: {request.diff}.", actor)
    if request.kind == Request.Kind.LIMIT:
        apply_limits.commit(tx, actor, agent_requests.change_of(request), card=request.id)
    else:
        balance = get_raisable_budget(tx, request.budget)
        raises.grant(tx, actor, balance, balance.raise_to(request.amount or 0), request.id)
        review(tx, "the budget was raised")
