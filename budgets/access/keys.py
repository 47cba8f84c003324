"""Finding an agent's key, what its binding grants it, and the names that the binding fills in."""

import hashlib
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple

from django.db.models import Q
from msgspec.structs import replace

from budgets.access.policy import allows, outside, require
from budgets.access.principal import Action, Principal
from budgets.access.reach import EVERYTHING, Binding, Reach
from budgets.models import Key, Run, Turn
from budgets.rules.errors import Rejected
from budgets.rules.labels import PER_TURN, TEAM, Labels
from budgets.rules.subject import ALL_AGENTS, Subject
from budgets.rules.time_text import moment
from budgets.rules.verdict import Balance
from budgets.store.rollups import Place
from budgets.store.transaction import Transaction, read

MAX_WAIT_SECONDS = 3600


class _Cached(NamedTuple):
    # The `Brain.keys_revision` at which the key was read.
    revision: str
    key: Key
    principal: Principal
    # When the secret that it was found by stops working.
    ends_at: datetime | None


# Each key that this process has served, by digest. A new key is simply not here yet.
_cache: dict[str, _Cached] = {}


def digest_of(token: str) -> str:
    """Tokens are long and random, so a fast hash keeps them as well as a slow one."""
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def remembered(token: str) -> Key | None:
    """It costs nothing, and may be out of date: a service goes on with `live`."""
    cached = _cache.get(digest_of(token))
    return cached.key if cached else None


def find(token: str, tx: Transaction | None = None) -> Key:
    return _current(tx or read(), digest_of(token)).key


def live(tx: Transaction, key: Key) -> Key:
    """The key as it is now. A revoked or expired one is rejected."""
    return _current(tx, key.digest).key


def principal(tx: Transaction, key: Key) -> Principal:
    return _current(tx, key.digest).principal


def behind(tx: Transaction, labels: Labels) -> Key | None:
    """The key of the work with these labels. A revoked one counts, since its calls still end."""
    return _latest_named(tx.brain.keys_revision, labels.get("key", ""))


@lru_cache(maxsize=10_000)
def _latest_named(revision: str, name: str) -> Key | None:
    return Key.objects.filter(name=name).order_by("id").last()


def shows_figures(tx: Transaction, work: Place, subject: Subject) -> bool:
    """Whether the key behind some work may be told where one of the work's budgets stands."""
    key = behind(tx, work.labels)
    # A session has been made the key's own by now, though its row may not be written yet.
    if key is None or not key.sees_own or subject.dimension == "session":
        return True
    run, who = tx.runs.get(subject.value_of("run")), principal_of(key)
    return allows(who, Action.CLAIM, run) if run else allows(who, Action.SEE, subject)


def as_shown(tx: Transaction, work: Place, balance: Balance) -> Balance:
    return replace(balance, is_hidden=not shows_figures(tx, work, balance.budget.subject))


def _current(tx: Transaction, digest: str) -> _Cached:
    cached = _look_up(tx, digest)
    if cached is None:
        raise Rejected("unauthorized", "This key is unknown, or has been revoked.")
    if cached.ends_at and cached.ends_at <= tx.now:
        when = moment(cached.ends_at, tx.calendar.zone)
        message = f"This key has been rotated, and its old secret stopped working on {when}."
        if cached.key.has_expired(tx.now):
            remedy = "Sign in to renew it" if cached.key.holder else "An owner can renew it"
            message = f"This key expired on {when}. {remedy}."
        raise Rejected("unauthorized", message)
    return cached


def _look_up(tx: Transaction, digest: str) -> _Cached | None:
    cached, revision = _cache.get(digest), tx.brain.keys_revision
    if cached and cached.revision == revision:
        return cached
    if key := Key.objects.live().filter(Q(digest=digest) | Q(old_digest=digest)).first():
        ends_at = key.expires_at if digest == key.digest else key.old_expires_at
        # `live` looks this copy up again, and must judge the secret that its caller has.
        key.digest = digest
        cached = _cache[digest] = _Cached(revision, key, principal_of(key), ends_at)
        return cached
    _cache.pop(digest, None)
    return None


def principal_of(key: Key) -> Principal:
    """The grants of a key, whether or not it is still live."""
    if key.is_bound:
        own = own_reach(key)
        # A dry run shows a limit, and a personal key does not read its role's.
        named = _others_bound(key) + [Subject("role", role) for role in key.roles if not key.holder]
        grants = {
            Action.SEE: EVERYTHING if key.sees_all else own,
            Action.WORK: Reach(own.bindings),
            Action.CLAIM: Reach((_binding(key, roles=(*key.roles, "") if key.roles else ()),)),
            Action.ASK: own,
            Action.PROPOSE: Reach(subjects=frozenset(named)),
        }
    else:
        actions = (Action.SEE, Action.WORK, Action.CLAIM, Action.ASK, Action.PROPOSE)
        grants = dict.fromkeys(actions, EVERYTHING)
    if key.may_tighten:
        grants[Action.TIGHTEN] = grants[Action.PROPOSE]
    bound = [f'role "{role}"' for role in key.roles]
    bound += [f'scenario "{key.scenario}"'] if key.scenario else []
    bound += [f'label "{Subject.label(*label).name}"' for label in key.labels.items()]
    return Principal(key.name, "api", grants, f"This key is bound to {', '.join(bound)}")


def own_reach(key: Key) -> Reach:
    """The work inside its binding, and the budgets that all of its work counts in."""
    roles = [Subject("role", role) for role in key.roles or [key.name]]
    # Anyone can make themselves a key, so a personal one does not read what all agents spend.
    shared = [] if key.holder else [ALL_AGENTS, *roles]
    subjects = frozenset([*shared, *_others_bound(key)])
    return Reach((_binding(key, roles=tuple(key.roles)),), subjects)


def _binding(key: Key, roles: tuple[str, ...]) -> Binding:
    pins = {"scenario": key.scenario, **key.own_labels}
    values = {"role": roles, **{name: (value,) for name, value in pins.items() if value}}
    return Binding(values, shares_unlabelled=bool(key.roles or key.scenario) and not key.holder)


def _others_bound(key: Key) -> list[Subject]:
    """What a key is bound to besides its roles."""
    pins = {name: value for name, value in key.labels.items() if name not in PER_TURN}
    names = {"scenario": key.scenario, "key": key.name, **pins}
    return [Subject(dimension, value) for dimension, value in names.items() if value]


def role_for(key: Key, role: str) -> str:
    if not role:
        return str(key.roles[0]) if key.roles else key.name
    if key.roles and role not in key.roles:
        raise outside(principal_of(key), Subject("role", role), "role")
    return role


def scenario_for(key: Key, scenario: str) -> str:
    if key.scenario and scenario and scenario != key.scenario:
        raise outside(principal_of(key), Subject("scenario", scenario), "scenario")
    return scenario or key.scenario


def labels_for(key: Key, given: Labels) -> Labels:
    """The labels given, with those that the key pins."""
    if key.holder and TEAM in given and TEAM not in key.labels:
        message = f'{key.holder} is in no team, so the label team cannot be "{given[TEAM]}".'
        raise Rejected("forbidden", message, field="labels")
    for name, pinned in key.labels.items():
        if Subject.label(name, given.get(name, pinned)) != Subject.label(name, pinned):
            message = (
                f'This key pins the label {name} to "{pinned}", so it cannot be "{given[name]}".'
            )
            raise Rejected("forbidden", message, field="labels")
    return given | dict(key.labels)


def require_spends_in(tx: Transaction, key: Key, run: Run) -> None:
    """The roles of one scenario may share a run's budget, unless its maker has named a role."""
    is_shared = key.scenario and not run.is_private and _binding(key, roles=()).holds(run)
    if not is_shared:
        require(principal(tx, key), Action.CLAIM, run, "run")


def require_ends(key: Key, turn: Turn) -> None:
    """Only its own key knows what a turn cost. Once that is revoked, another may report for it."""
    if turn.provider:
        raise Rejected("forbidden", f'Turn "{turn.id}" belongs to the gateway, which settles it.')
    if turn.key != key.name and Key.objects.live().filter(name=turn.key).exists():
        message = f'Turn "{turn.id}" belongs to the key that asked for it, which settles it.'
        raise Rejected("forbidden", message, field="id")
