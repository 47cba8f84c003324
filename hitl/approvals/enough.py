"""The button that is enough for the refused calls when +50% and ×2 are not.

Its answer spells out the limits that its label names. An agent that asks for more after the card
was shown therefore cannot change what a tap grants.
"""

from msgspec.structs import replace
from pydantic import TypeAdapter, ValidationError

from budgets.accounting.balances import Need, as_sent_now, balances_for
from budgets.models import Incident
from budgets.rules.amounts import largest, rounded_up, to_amount
from budgets.rules.errors import Invalid
from budgets.rules.limits import Budget
from budgets.rules.verdict import Balance, Verdict
from budgets.store.transaction import Transaction

PREFIX = "enough:"

_PAIRS = TypeAdapter(list[tuple[Budget, int]])


def refused_needs(tx: Transaction, incident: Incident) -> list[Need]:
    """The latest refused call, and the largest one unless its run has ended."""
    needs = [Need.read(incident.need)]
    if incident.largest_need not in ({}, incident.need):
        need = Need.read(incident.largest_need)
        run = tx.runs.get(need.run)
        if not (run and run.has_ended):
            needs.append(need)
    return [as_sent_now(tx, need) for need in needs]


def limits_to_offer(tx: Transaction, incident: Incident) -> dict[Budget, int]:
    """The new limit of each budget in the way, the card's own first. Empty if ×2 is enough."""
    balances = [each for need in refused_needs(tx, incident) for each in balances_for(tx, need)]
    own = [each for each in balances if each.budget == incident.budget]
    others = [each for each in balances if each.budget != incident.budget]
    others = [each for each in others if each.verdict is Verdict.REFUSED]
    doubled = [replace(each, raised=each.raised + incident.limit) for each in own]
    if not others and all(each.verdict is Verdict.FITS for each in doubled):
        return {}
    limits: dict[Budget, int] = {}
    for balance in own + others:
        limits[balance.budget] = max(limits.get(balance.budget, 0), _limit_for(balance))
    return limits


def as_choice(limits: dict[Budget, int]) -> str:
    return PREFIX + _PAIRS.dump_json(list(limits.items())).decode()


def limits_in(choice: str) -> dict[Budget, int]:
    try:
        return dict(_PAIRS.validate_json(choice.removeprefix(PREFIX)))
    except ValidationError:
        raise Invalid("This card does not offer that answer.") from None


def _limit_for(balance: Balance) -> int:
    """Room for the call even if other work first uses up the limit and every reservation."""
    unit = balance.budget.unit
    used = max(balance.effective, balance.spent + balance.reserved)
    # Never less than +50% would add, or the next card would follow at once.
    room = max(balance.asked, balance.effective // 2) or to_amount(1, unit)
    return min(rounded_up(used + room), largest(unit))
