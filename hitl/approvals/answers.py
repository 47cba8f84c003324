"""An owner's answer to a card, from any channel."""

from budgets.accounting.balances import Need, limited, refusing
from budgets.approvals import agent_requests, incidents, lifecycle
from budgets.controls import apply_limits, raises
from budgets.models import Question, Request, Run, Stop
from budgets.rules.actors import Actor
from budgets.rules.amounts import read_typed, show
from budgets.rules.errors import Invalid, Rejected
from budgets.rules.verdict import Standing
from budgets.runs import states
from budgets.runs.resuming import review
from budgets.store.transaction import Book, locked
from hitl.accounts import people
from hitl.models import Card, Person

HALF, DOUBLE, AMOUNT, CANCEL = "half", "double", "amount", "cancel"
APPROVE, REJECT = "approve", "reject"
CONFIRM_ABOVE = 10


class NeedsConfirmation(Rejected):
    """Send the answer again, with `limit` as the amount and `confirmed` set."""

    def __init__(self, limit: int, standing: Standing) -> None:
        new, now = (show(a, standing.budget.unit, exact=True) for a in (limit, standing.effective))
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
) -> Question:
    """Decide a card, and return it with its outcome. `typed` is the text of an amount.

    A card that has already been decided raises `already_decided`, which says by whom and how.
    """
    with locked() as book:
        actor = people.actor_for(person, channel)
        card = Card.objects.filter(id=card_id).select_related("request").first()
        question = (card.request or book.stops.get(card.id)) if card else None
        if question is None:
            raise Rejected("not_found", "There is no such card.")
        if not question.is_pending:
            raise Rejected("already_decided", outcome_of(question))
        decide(book, actor, question, choice, typed, confirmed)
        return question


def decide(
    book: Book,
    actor: Actor,
    question: Stop | Request,
    choice: str,
    typed: str = "",
    confirmed: bool = False,
) -> None:
    """Carry out the answer to a pending question, from someone known to be an owner."""
    if isinstance(question, Stop):
        _answer_incident(book, actor, question, choice, typed, confirmed)
    else:
        _answer_request(book, actor, question, choice)


def outcome_of(question: Question) -> str:
    if not question.closed_by:
        return question.outcome
    where = {"dashboard": "on the dashboard", "telegram": "on Telegram"}[question.closed_via]
    return f"Decided by {question.closed_by} {where}. {question.outcome}"


def typed_limit(standing: Standing, typed: str, confirmed: bool) -> int:
    """The effective limit that an owner has typed, for a card or for a raise with none."""
    limit = read_typed(typed, standing.budget.unit).applied_to(standing.effective)
    standing.raise_to(limit)
    if limit > standing.effective * CONFIRM_ABOVE and not confirmed:
        raise NeedsConfirmation(limit, standing)
    return limit


def button_raises(stop: Stop) -> dict[str, int]:
    """What each button adds. One that would add nothing is left out."""
    added = {HALF: stop.limit // 2, DOUBLE: stop.limit}
    return {choice: amount for choice, amount in added.items() if amount}


def _answer_incident(
    book: Book, actor: Actor, stop: Stop, choice: str, typed: str, confirmed: bool
) -> None:
    if choice not in (*button_raises(stop), AMOUNT, CANCEL):
        raise Invalid("This card does not offer that answer.")
    if incidents.has_turned(book, stop):
        outcome = "The window has turned and the budget has refilled, so nothing was raised."
        lifecycle.close(book, stop, Stop.Status.EXPIRED, outcome)
        return
    standing = limited(book, stop.budget)
    if choice == CANCEL:
        _cancel(book, actor, stop, standing)
        return
    if choice == AMOUNT:
        limit = typed_limit(standing, typed, confirmed)
    else:
        limit = standing.effective + button_raises(stop)[choice]
    raises.grant(book, actor, standing, standing.raise_to(limit), stop.id)
    was, now = (show(amount, stop.unit, exact=True) for amount in (standing.effective, limit))
    outcome = f"Raised from {was} to {now}."
    if blocking := refusing(book, Need(**stop.need)):
        outcome += f" The work is still stopped by {'; '.join(map(str, blocking))}."
    lifecycle.close(book, stop, Stop.Status.RAISED, outcome, actor)
    review(book, "the budget was raised", raised_from_card=stop.budget)


def _cancel(book: Book, actor: Actor, stop: Stop, standing: Standing) -> None:
    stop.muted_up_to = standing.effective
    stop.muted_early = standing.spent < standing.effective
    outcome = f"Cancelled. The limit stays at {show(standing.effective, stop.unit, exact=True)}."
    run = book.runs.get(stop.run) if stop.window == "run" else None
    outcome += " The run is cancelled too." if run else ""
    lifecycle.close(book, stop, Stop.Status.CANCELLED, outcome, actor)
    if run:
        stop.muted_up_to = None
        states.end(book, run, Run.State.CANCELLED, "An owner cancelled its card.", actor)


def _answer_request(book: Book, actor: Actor, request: Request, choice: str) -> None:
    if choice not in (APPROVE, REJECT):
        raise Invalid("This card does not offer that answer.")
    agent_requests.expire_if_outdated(book, request)
    if not request.is_pending:
        return
    if choice == REJECT:
        lifecycle.close(book, request, Request.Status.REJECTED, "Rejected. Nothing changed.", actor)
        return
    lifecycle.close(book, request, Request.Status.APPROVED, f"Approved: {request.diff}.", actor)
    if request.kind == Request.Kind.LIMIT:
        apply_limits.commit(book, actor, agent_requests.change_of(request), card=request.id)
    else:
        standing = limited(book, request.budget)
        raises.grant(book, actor, standing, standing.raise_to(request.amount or 0), request.id)
        review(book, "the budget was raised")
