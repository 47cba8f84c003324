from budgets.models.approvals import BusyBudget, CardState, Incident, Raise, Request
from budgets.models.config import Brain, Freeze, Key, StoredLimit, StoredRate, Unit
from budgets.models.events import Event
from budgets.models.ledger import Entry, Period, Session, Turn
from budgets.models.prices import GuessedModel, PriceUpdate
from budgets.models.providers import Provider
from budgets.models.runs import Payload, Run
from budgets.models.totals import Counter, DailySpend, Label, PendingSpend, Total

__all__ = [
    "Brain",
    "BusyBudget",
    "CardState",
    "Counter",
    "DailySpend",
    "Entry",
    "Event",
    "Freeze",
    "GuessedModel",
    "Incident",
    "Key",
    "Label",
    "Payload",
    "PendingSpend",
    "Period",
    "PriceUpdate",
    "Provider",
    "Raise",
    "Request",
    "Run",
    "Session",
    "StoredLimit",
    "StoredRate",
    "Total",
    "Turn",
    "Unit",
]
