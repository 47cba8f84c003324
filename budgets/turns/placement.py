"""Works out whose work something is: its role, scenario, run, labels and parent turns."""

from msgspec.structs import replace

from budgets.access import keys, sessions
from budgets.access.policy import require
from budgets.access.principal import Action
from budgets.accounting import ledger
from budgets.accounting.balances import Need
from budgets.models import Key, Run, Turn
from budgets.rules.amounts import Amounts, add_to
from budgets.rules.costs import Cost
from budgets.rules.errors import Invalid, Rejected, at_field
from budgets.rules.labels import PER_TURN, Labels, check_count, counted_as
from budgets.rules.models import model_name
from budgets.store.transaction import Transaction
from budgets.turns.types import Ask, Reservation, at_list_price_too

MAX_DEPTH = 32


def of_turn(tx: Transaction, key: Key, ask: Ask) -> Need:
    """A need with no amounts yet. It changes nothing, and rejects what the key may not do."""
    role, given, detected = keys.role_for(key, ask.role), ask.labels, ask.detected_labels
    if ask.provider:
        given = _with_gateways_labels(ask)
    for model in ask.other_models:
        keys.labels_for(key, given | {"model": model})
    by_model = _by_model(ask, Reservation({}), {})
    if not ask.parent:
        run = tx.runs.get(ask.run)
        labels = labels_of(tx, key, given, run.labels if run else {}, detected)
        scenario = scenario_of(tx, key, ask.scenario, run)
        return Need(role, scenario, ask.run, labels=labels, by_model=by_model)
    parent = _parent(tx, key, ask)
    passed_on = {name: value for name, value in parent.labels.items() if name not in PER_TURN}
    labels = labels_of(tx, key, given, passed_on, detected)
    ancestors = [*parent.ancestors, parent.id]
    return Need(
        role, parent.scenario, parent.run, ancestors=ancestors, labels=labels, by_model=by_model
    )


def with_amounts(place: Need, ask: Ask, reservation: Reservation, counted: Amounts) -> Need:
    """The need of a turn that makes this reservation, and is `counted` for being admitted."""
    return replace(
        place,
        amounts=at_list_price_too(reservation.amounts) | counted,
        by_model=_by_model(ask, reservation, counted),
        free_of=[*reservation.free_of],
        note=reservation.note,
    )


def _by_model(ask: Ask, reservation: Reservation, counted: Amounts) -> dict[str, Amounts]:
    if not ask.other_models:
        return {}
    shares: dict[str, Amounts] = {model_name(each): {} for each in (ask.model, *ask.other_models)}
    for model, amounts in (reservation.by_model or {ask.model: reservation.amounts}).items():
        add_to(shares[model_name(model)], at_list_price_too(amounts))
    # However many models it uses, it is one turn.
    add_to(shares[model_name(ask.model)], counted)
    return shares


def labels_of(
    tx: Transaction, key: Key, given: Labels, inherited: Labels, detected: Labels | None = None
) -> Labels:
    labels = (detected or {}) | inherited | keys.labels_for(key, given) | {"key": key.name}
    if labels.get("session") != inherited.get("session"):
        labels = sessions.as_stored(tx, key, labels)
    with at_field("labels"):
        check_count(labels)
    return {name: counted_as(name, value) for name, value in labels.items()}


def as_served(labels: Labels, cost: Cost) -> Labels:
    """A reported cost counts under its own provider and model."""
    return labels | ledger.served_by(cost)


def _with_gateways_labels(ask: Ask) -> Labels:
    if own := {"provider", "model"} & ask.labels.keys():
        raise Invalid(f"{min(own)}: is filled in by the gateway, and cannot be set", field="labels")
    return ask.labels | ledger.served_by(Cost(provider=ask.provider, model=ask.model))


def scenario_of(tx: Transaction, key: Key, named: str, run: Run | None) -> str:
    """The scenario of some work. Inside a run it is the run's, and no other may be named."""
    scenario = keys.scenario_for(key, named)
    if run is None:
        return scenario
    keys.require_spends_in(tx, key, run)
    if scenario and scenario != run.scenario:
        has = f'is in scenario "{run.scenario}"' if run.scenario else "has no scenario"
        message = f'Run "{run.id}" {has}, and that never changes.'
        raise Rejected("conflict", message, field="scenario")
    return run.scenario


def _parent(tx: Transaction, key: Key, ask: Ask) -> Turn:
    parent = tx.turns.get(ask.parent)
    if parent is None:
        raise Rejected("not_found", f'There is no parent turn "{ask.parent}".', field="parent")
    require(keys.principal(tx, key), Action.WORK, parent, "parent")
    keys.scenario_for(key, ask.scenario)
    for field in ("run", "scenario"):
        if getattr(ask, field) not in ("", getattr(parent, field)):
            message = f"A sub-agent has its parent's {field}. Leave it out, or name the same."
            raise Rejected("conflict", message, field=field)
    if len(parent.ancestors) >= MAX_DEPTH:
        raise Invalid(f"sub-agents can be at most {MAX_DEPTH} deep", field="parent")
    return parent
