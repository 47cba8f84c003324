"""Works out whose work something is: its role, scenario, run and parent turns."""

from budgets import keys
from budgets.accounting.balances import Need
from budgets.models import Key, Run, Turn
from budgets.rules.errors import Invalid, Rejected
from budgets.store.transaction import Transaction
from budgets.turns.types import Ask

MAX_DEPTH = 32


def of_turn(tx: Transaction, key: Key, ask: Ask) -> Need:
    """A need with no amounts yet. It changes nothing, and rejects what the key may not do."""
    role = keys.role_for(key, ask.role)
    if not ask.parent:
        return Need(role, scenario_of(key, ask.scenario, tx.runs.get(ask.run)), ask.run)
    parent = _parent(tx, key, ask)
    return Need(role, parent.scenario, parent.run, ancestors=[*parent.ancestors, parent.id])


def scenario_of(key: Key, named: str, run: Run | None) -> str:
    """The scenario of some work. Inside a run it is the run's, and no other may be named."""
    scenario = keys.scenario_for(key, named)
    if run is None:
        return scenario
    keys.check_run(key, run)
    if scenario and scenario != run.scenario:
        has = f'is in scenario "{run.scenario}"' if run.scenario else "has no scenario"
        message = f'Run "{run.id}" {has}, and that never changes.'
        raise Rejected("conflict", message, field="scenario")
    return run.scenario


def _parent(tx: Transaction, key: Key, ask: Ask) -> Turn:
    parent = tx.turns.get(ask.parent)
    if parent is None:
        raise Rejected("not_found", f'There is no parent turn "{ask.parent}".', field="parent")
    keys.check_turn(key, parent, "parent")
    keys.scenario_for(key, ask.scenario)
    for field in ("run", "scenario"):
        if getattr(ask, field) not in ("", getattr(parent, field)):
            message = f"A sub-agent has its parent's {field}. Leave it out, or name the same."
            raise Rejected("conflict", message, field=field)
    if len(parent.ancestors) >= MAX_DEPTH:
        raise Invalid(f"sub-agents can be at most {MAX_DEPTH} deep", field="parent")
    return parent
