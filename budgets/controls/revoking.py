"""Revoking a key: it stops working, and what it left waiting ends with it."""

from budgets.approvals import agent_requests
from budgets.models import Event, Key, Request
from budgets.rules.actors import Actor
from budgets.rules.errors import Rejected, at_field
from budgets.rules.names import clean_name
from budgets.store.transaction import Transaction


def revoke(tx: Transaction, actor: Actor, name: str) -> None:
    with at_field("name"):
        name = clean_name(name)
    key = Key.objects.filter(name=name, revoked_at=None).first()
    if key is None:
        raise Rejected("not_found", f'There is no key named "{name}".')
    key.revoked_at = tx.now
    key.save()
    tx.emit(Event.Type.KEY_REVOKED, f"Key {name} was revoked.", {"name": name}, actor)
    tx.rules_changed()
    for request in Request.objects.filter(key=key, status=Request.Status.PENDING):
        agent_requests.expire_if_outdated(tx, request)
