from hitl.models.cards import Card, Cursor
from hitl.models.people import Invite, Person

__all__ = ["Card", "Cursor", "Invite", "Person"]
