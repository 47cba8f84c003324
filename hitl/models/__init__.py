from hitl.models.cards import Card, Cursor
from hitl.models.deliveries import Bot, Delivery, Outbox, Route
from hitl.models.people import Invite, Person

__all__ = ["Bot", "Card", "Cursor", "Delivery", "Invite", "Outbox", "Person", "Route"]
