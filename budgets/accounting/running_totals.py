"""Some callers know only a session's running total. Of that, only the growth is booked."""

from collections.abc import Iterable
from itertools import product

from msgspec.structs import replace

from budgets.models import Key, Session
from budgets.rules.amounts import ONE
from budgets.rules.costs import Cost
from budgets.rules.labels import set_id
from budgets.store.transaction import Transaction


def growth(tx: Transaction, key: Key | None, role: str, cost: Cost) -> Cost:
    """A running total that falls books nothing: it may be a crash's zero, or a late report.

    Reports share a total only if they have the same kind of billing, and the same key or else the
    same role, scenario and pins. Otherwise one agent could hide another's spend under its name.
    """
    if not cost.session:
        return cost
    billing = "subscription" if cost.subscription else "metered"
    peers = f"role/{role}"
    if key and (key.scenario or key.own_labels):
        peers += f"\n{key.scenario}\n{set_id(key.own_labels)}"
    ids = [f"{cost.session}/{billing}/{who}" for who in (f"key/{key and key.id}", peers)]
    tx.sessions.want(*ids)
    sessions = [tx.sessions.save(tx.sessions.get(id) or Session(id, 0)) for id in ids]
    unowned = _take_unowned(tx, cost.session)
    earlier = max(unowned, *(session.price for session in sessions))
    for session in sessions:
        session.price = max(session.price, cost.price, unowned)
    booked = replace(cost, price=max(cost.price - earlier, 0))
    if not (cost.session_tokens and "tokens" in cost.units):
        return booked

    tokens, earlier_tokens = cost.units["tokens"], max(session.tokens for session in sessions)
    if earlier and not earlier_tokens:
        # Its earlier reports gave no total of tokens, so the dollars show what share is new.
        earlier_tokens = tokens * earlier // max(cost.price, earlier) // ONE * ONE
    for session in sessions:
        session.tokens = max(session.tokens, tokens)
    return replace(booked, units=cost.units | {"tokens": max(tokens - earlier_tokens, 0)})


def reported_by(tx: Transaction, key_ids: Iterable[int], sessions: Iterable[str]) -> set[str]:
    """Those of the sessions whose running total one of these keys has reported."""
    kinds = product(sessions, ("metered", "subscription"), key_ids)
    names = {f"{session}/{billing}/key/{key_id}": session for session, billing, key_id in kinds}
    return {names[each.id] for each in tx.sessions.get_all(names) if each.price}


def _take_unowned(tx: Transaction, name: str) -> int:
    """Version 1 stored totals under the bare name. Such a total goes to whoever reports next."""
    session = tx.sessions.get(name)
    if session is None:
        return 0
    price, session.price = session.price, 0
    tx.sessions.save(session)
    return price
