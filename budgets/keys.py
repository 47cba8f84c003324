"""Agents' keys, and what their bindings allow."""

import hashlib
import secrets
from collections.abc import Sequence

from django.db.models import QuerySet

from budgets.models import Event, Key, Run, Turn
from budgets.providers import access
from budgets.rules.actors import Actor
from budgets.rules.errors import Invalid, Rejected, at_field
from budgets.rules.labels import Labels
from budgets.rules.names import clean_name
from budgets.store.transaction import Transaction, read

MAX_ROLES = 100
MAX_WAIT_SECONDS = 3600


def digest_of(token: str) -> str:
    """Tokens are long and random, so a fast hash keeps them as well as a slow one."""
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def add(
    tx: Transaction,
    actor: Actor,
    name: str,
    *,
    roles: Sequence[str] = (),
    scenario: str = "",
    may_tighten: bool = False,
    wait_seconds: int = 0,
    sees_own: bool = False,
    providers: Sequence[str] = (),
    models: Sequence[str] = (),
) -> str:
    """Make a key and return its token, which cannot be read again."""
    with at_field("name"):
        name = clean_name(name)
    with at_field("role"):
        roles = list(dict.fromkeys(map(clean_name, roles)))
    with at_field("scenario"):
        scenario = clean_name(scenario) if scenario else ""
    if len(roles) > MAX_ROLES:
        raise Invalid(f"a key can have at most {MAX_ROLES} roles", field="role")
    if not 0 <= wait_seconds <= MAX_WAIT_SECONDS:
        raise Invalid(f"must be from 0 to {MAX_WAIT_SECONDS} seconds", field="wait")
    if sees_own and not (roles or scenario):
        raise Invalid("needs a key that is bound to a role or a scenario", field="sees_own")
    if any(key.name == name for key in tx.rules.keys.values()):
        raise Rejected("conflict", f'A key named "{name}" exists. Revoke it, or use another name.')
    allowed_providers, allowed_models = access.clean(tx, providers, models)
    token = f"sg_{secrets.token_urlsafe(32)}"
    binding = {
        "roles": roles,
        "scenario": scenario,
        "may_tighten": may_tighten,
        "sees_own": sees_own,
        "allowed_providers": allowed_providers,
        "allowed_models": allowed_models,
    }
    Key.objects.create(
        name=name,
        digest=digest_of(token),
        hint=token[-4:],
        wait_seconds=wait_seconds,
        created_at=tx.now,
        **binding,
    )
    tx.emit(Event.Type.KEY_ADDED, f"Key {name} was added.", {"name": name, **binding}, actor)
    tx.rules_changed()
    return token


def find(token: str) -> Key:
    """The live key with this token, as the database has it now."""
    return _live(read(), digest_of(token))


def check_live(tx: Transaction, key: Key) -> None:
    _live(tx, key.digest)


def _live(tx: Transaction, digest: str) -> Key:
    if key := tx.rules.keys.get(digest):
        return key
    raise Rejected("unauthorized", "This key is unknown, or has been revoked.")


def role_for(key: Key, role: str) -> str:
    if not role:
        return str(key.roles[0]) if key.roles else key.name
    if key.roles and role not in key.roles:
        raise _outside(key, f'role "{role}"', "role")
    return role


def scenario_for(key: Key, scenario: str) -> str:
    if key.scenario and scenario and scenario != key.scenario:
        raise _outside(key, f'scenario "{scenario}"', "scenario")
    return scenario or key.scenario


def labels_for(key: Key, given: Labels) -> Labels:
    """The labels given, with those that the key pins."""
    for name, pinned in key.labels.items():
        if given.get(name, pinned) != pinned:
            message = (
                f'This key pins the label {name} to "{pinned}", so it cannot be "{given[name]}".'
            )
            raise Rejected("forbidden", message, field="labels")
    return given | dict(key.labels)


def check_turn(key: Key, turn: Turn, field: str = "") -> None:
    if (key.roles and turn.role not in key.roles) or key.scenario not in ("", turn.scenario):
        raise _outside(key, f'turn "{turn.id}"', field)


def holds_run(key: Key, run: Run) -> bool:
    """Whether the run is inside both halves of the key's binding: its roles and its scenario."""
    return key.scenario in ("", run.scenario) and (not key.roles or run.role in key.roles)


def held_runs(key: Key) -> QuerySet[Run]:
    """The runs for which `holds_run` is true."""
    runs = Run.objects.filter(scenario=key.scenario) if key.scenario else Run.objects.all()
    return runs.filter(role__in=key.roles) if key.roles else runs


def may_claim_run(key: Key, run: Run) -> bool:
    """A run that has no role yet goes to the first role that takes it up or starts a turn in it."""
    return not run.role and key.scenario in ("", run.scenario)


def check_holds_run(key: Key, run: Run) -> None:
    """For whatever reads a run's steps, or changes the run."""
    if holds_run(key, run):
        return
    if may_claim_run(key, run):
        message = f'Run "{run.id}" has no role yet. Take it up or start a turn in it, to claim it.'
        raise Rejected("forbidden", message, field="run")
    raise _outside(key, f'run "{run.id}"', "run")


def check_reads_run(key: Key, run: Run) -> None:
    """A worker that is handed a run's id may read the run before it claims it."""
    if not may_claim_run(key, run):
        check_holds_run(key, run)


def check_run(key: Key, run: Run) -> None:
    """For spending in a run. The roles of one scenario may share a run's budget."""
    is_shared = key.scenario and key.scenario == run.scenario and not run.is_private
    if not is_shared:
        check_reads_run(key, run)


def own_names(key: Key, scope: str) -> list[str]:
    """The roles or the scenario of a key. One with no roles has the role that its turns get."""
    if scope == "role":
        return key.roles or [key.name]
    return [key.scenario] if scope == "scenario" and key.scenario else []


def is_own_scope(key: Key, scope: str, name: str) -> bool:
    """Whether this is the brain, or inside the key's binding."""
    return scope == "brain" or name in own_names(key, scope)


def check_scope(key: Key, scope: str, name: str) -> None:
    """A bound key may change only the limits of the names that it is bound to."""
    own = {"role": key.roles, "scenario": [key.scenario]}.get(scope, [])
    if key.is_bound and not (name and name in own):
        raise _outside(key, f'{scope} "{name}"' if name else "a brain-wide limit", "id")


def _outside(key: Key, what: str, field: str) -> Rejected:
    bound = [f'role "{role}"' for role in key.roles]
    if key.scenario:
        bound.append(f'scenario "{key.scenario}"')
    message = f"This key is bound to {', '.join(bound)}, and {what} is outside that."
    return Rejected("forbidden", message, field=field)
