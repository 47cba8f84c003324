from budgets.models.approvals import Question, Raise, Request, Stop
from budgets.models.config import Brain, Freeze, Key, StoredLimit, StoredRate
from budgets.models.events import Event
from budgets.models.ledger import Entry, Period, Session, Share, Total, Turn
from budgets.models.runs import Payload, Run

__all__ = [
    "Brain",
    "Entry",
    "Event",
    "Freeze",
    "Key",
    "Payload",
    "Period",
    "Question",
    "Raise",
    "Request",
    "Run",
    "Session",
    "Share",
    "Stop",
    "StoredLimit",
    "StoredRate",
    "Total",
    "Turn",
]
