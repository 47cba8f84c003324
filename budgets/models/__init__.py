from budgets.models.approvals import BusyBudget, CardState, Incident, Raise, Request
from budgets.models.config import Brain, Freeze, Key, StoredLimit, StoredRate, Unit
from budgets.models.events import Event
from budgets.models.ledger import Entry, Period, Session, Share, Total, Turn
from budgets.models.prices import GuessedModel, PriceUpdate
from budgets.models.providers import Provider
from budgets.models.runs import Payload, Run

__all__ = [
    "Brain",
    "BusyBudget",
    "CardState",
    "Entry",
    "Event",
    "Freeze",
    "GuessedModel",
    "Incident",
    "Key",
    "Payload",
    "Period",
    "PriceUpdate",
    "Provider",
    "Raise",
    "Request",
    "Run",
    "Session",
    "Share",
    "StoredLimit",
    "StoredRate",
    "Total",
    "Turn",
    "Unit",
]
