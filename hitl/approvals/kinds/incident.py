"""The card of a budget that has refused work."""

from collections.abc import Sequence
from datetime import timedelta
from decimal import Decimal

from msgspec.structs import replace

from budgets.access.keys import MAX_WAIT_SECONDS
from budgets.access.principal import Principal
from budgets.accounting.balances import Need, blocking_budgets, get_raisable_budget
from budgets.approvals import incidents, lifecycle
from budgets.controls import raises
from budgets.models import Incident, Run
from budgets.rules.amounts import show, to_amount
from budgets.rules.errors import Invalid, Rejected
from budgets.rules.limits import Budget
from budgets.rules.verdict import Balance, Verdict
from budgets.rules.wording import budget_name, counted, kind_of
from budgets.runs import states
from budgets.runs.resuming import review
from budgets.store.transaction import Transaction
from hitl.approvals import cheaper_answer, enough, incident_view
from hitl.approvals.card_view import CardView, Option
from hitl.approvals.confirming import check_raise, typed_limit
from hitl.approvals.incident_view import AMOUNT, CANCEL, CHEAPER, CLOSE, button_raises
from hitl.approvals.kinds.base import Answer, Kind

# A caller that was refused this recently, and not for the first time, is still trying.
STILL_TRYING = timedelta(minutes=10)


class IncidentKind(Kind[Incident]):
    heading = "Incident card"
    stops_work = True

    def title(self, card: Incident) -> str:
        return incident_view.budget_title(card)

    def title_of_all(self, cards: list[Incident]) -> str:
        who = counted(len(cards), cards[0].subject.dimension)
        return f"The {kind_of(cards[0].budget)} budget has stopped {who}"

    def options_for_all(self, cards: list[Incident]) -> list[Option]:
        options = []
        for choice, label in incident_view.LABELS.items():
            if added := sum(button_raises(card).get(choice, 0) for card in cards):
                note = f"adds up to {show(added, cards[0].unit)}"
                options.append(Option(choice, f"{label} for each", note=note))
        if cards[0].window == "run":
            return [*options, Option(CANCEL, "Cancel all the runs", is_drastic=True)]
        return [*options, Option(CANCEL, "Cancel all")]

    def present(self, tx: Transaction, card: Incident, reader: Principal) -> CardView:
        return incident_view.view_of(tx, card, reader)

    def offers(self, card: Incident, choice: str) -> bool:
        is_enough = choice.startswith(enough.PREFIX)
        return is_enough or choice in (*button_raises(card), AMOUNT, CANCEL, CLOSE)

    def decide(self, tx: Transaction, actor: Principal, card: Incident, answer: Answer) -> None:
        choice, typed, confirmed = answer
        if card.has_turned(tx.now):
            outcome = "The window has turned and the budget has refilled, so nothing was raised."
            lifecycle.close(tx, card, Incident.Status.EXPIRED, outcome)
            return
        if choice == CLOSE:
            raise Rejected("conflict", "The budget has run out again, so the card stays open.")
        balance = get_raisable_budget(tx, card.budget)
        if choice == CANCEL:
            _cancel(tx, actor, card, balance)
        elif choice == AMOUNT:
            _raise(tx, actor, card, balance, typed_limit(actor, balance, typed, confirmed))
        elif added := button_raises(card).get(choice):
            swap = cheaper_answer.require_swap(tx, card) if choice == CHEAPER else None
            _raise(tx, actor, card, balance, balance.effective + added, swap=swap)
        else:
            _raise_enough(tx, actor, card, balance, enough.limits_in(choice), confirmed)

    def is_awaited(self, tx: Transaction, card: Incident) -> bool:
        is_waiting = tx.now.timestamp() - card.awaited_at <= MAX_WAIT_SECONDS
        is_trying = (card.asked_at or card.at) > max(card.at, tx.now - STILL_TRYING)
        return is_waiting or is_trying or incidents.runs_paused_by(card.budget) > 0

    def is_past_bound(self, tx: Transaction, card: Incident, multiple: Decimal) -> bool:
        balance = None if card.has_turned(tx.now) else incidents.balance_behind(tx, card)
        if balance is None:
            return False
        room = max(raises.highest(balance, multiple) - balance.effective, 0)
        return replace(balance, raised=balance.raised + room).verdict is Verdict.REFUSED

    def undoable(self, tx: Transaction, card: Incident) -> str:
        is_muting = card.muted_up_to is not None and not card.has_turned(tx.now)
        return "the Cancel" if is_muting else super().undoable(tx, card)

    def undo(self, tx: Transaction, actor: Principal, card: Incident) -> None:
        if card.muted_up_to is None:
            super().undo(tx, actor, card)
        else:
            card.muted_up_to = None
            lifecycle.take_back(tx, card, actor)
            review(tx, "a Cancel was undone")


def _raise_enough(
    tx: Transaction,
    actor: Principal,
    incident: Incident,
    balance: Balance,
    limits: dict[Budget, int],
    confirmed: bool,
) -> None:
    """Raise the card's own budget, and each of the other named ones that is still in the way."""
    if incident.budget not in limits:
        raise Invalid("This card does not offer that answer.")
    blocking = {
        each.budget: each
        for need in enough.refused_needs(tx, incident)
        for each in blocking_budgets(tx, need)
        if each.budget != incident.budget and limits.get(each.budget, 0) > each.effective
    }
    for each in (balance, *blocking.values()):
        # Ten times a limit of nothing, or of a few cents, is no sign of a mistake.
        check_raise(actor, each, limits[each.budget], confirmed, to_amount(1, each.budget.unit))
    for other in blocking.values():
        card, limit = incidents.current(tx, other), limits[other.budget]
        if card and card.is_pending:
            raises.grant(tx, actor, other, limit, card.id)
            outcome = f"Raised {other.change_to(limit)}."
            lifecycle.close(tx, card, Incident.Status.RAISED, outcome, actor)
        else:
            raises.grant(tx, actor, other, limit, incident.id)
    _raise(tx, actor, incident, balance, limits[incident.budget], also_raised=list(blocking))


def _raise(
    tx: Transaction,
    actor: Principal,
    incident: Incident,
    balance: Balance,
    limit: int,
    also_raised: Sequence[Budget] = (),
    swap: cheaper_answer.Swap | None = None,
) -> None:
    raises.grant(tx, actor, balance, limit, incident.id, is_cheaper=bool(swap))
    outcome = f"Raised {balance.change_to(limit)}{f', with {swap}' if swap else ''}."
    if also_raised:
        outcome += f" Also raised: {'; '.join(map(budget_name, also_raised))}."
    if blocking := blocking_budgets(tx, Need.read(incident.need)):
        # Whoever reads this outcome may not see the other budgets' figures. Their cards have them.
        named = (budget_name(each.budget) for each in blocking)
        outcome += f" The work is still stopped by {'; '.join(named)}."
    lifecycle.close(tx, incident, Incident.Status.RAISED, outcome, actor)
    review(tx, "the budget was raised", raised_from_card=[incident.budget, *also_raised])


def _cancel(tx: Transaction, actor: Principal, incident: Incident, balance: Balance) -> None:
    incident.muted_up_to = balance.effective
    incident.muted_early = balance.spent < balance.effective
    outcome = f"Cancelled. The limit stays at {show(balance.effective, incident.unit, exact=True)}."
    run = tx.runs.get(incident.run) if incident.window == "run" else None
    outcome += " The run is cancelled too." if run else ""
    lifecycle.close(tx, incident, Incident.Status.CANCELLED, outcome, actor)
    if run:
        incident.muted_up_to = None
        states.end(tx, run, Run.State.CANCELLED, "An owner cancelled its card.", actor)
