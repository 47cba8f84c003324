"""What happens when a breaker trips: a warning, or a stop on the role's card."""

from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime

from budgets.breakers.culprits import Culprit, save, state_of
from budgets.models import Event, Trip
from budgets.rules.actors import NOBODY, Actor
from budgets.rules.breakers import STOP, WARN
from budgets.rules.names import new_id
from budgets.store.rollups import Place
from budgets.store.transaction import Transaction

# Callers make up sessions and runs. Past this many stops on a card, the whole role is stopped.
MAX_STOPS = 50


@dataclass(frozen=True, slots=True)
class Stop:
    """One breaker's trip for one culprit."""

    breaker: str
    culprit: Culprit
    # What the culprit did, as the end of a sentence: "called Bash 10 times with the same result".
    evidence: str
    # When that began and when the breaker tripped, in seconds since 1970.
    since: float
    at: float
    project: str = ""

    @property
    def span(self) -> tuple[datetime, datetime]:
        return datetime.fromtimestamp(self.since, UTC), datetime.fromtimestamp(self.at, UTC)

    def __str__(self) -> str:
        return f"{self.culprit}, which {self.evidence}"


def stops_of(trip: Trip) -> list[Stop]:
    return [Stop(**{**stop, "culprit": Culprit(*stop["culprit"])}) for stop in trip.stops]


def keep_stops(tx: Transaction, trip: Trip, stops: list[Stop]) -> None:
    tx.trips.save(trip).stops = [asdict(stop) for stop in stops]


def pending_trip(tx: Transaction, role: str) -> Trip | None:
    return tx.trips.get(state_of(tx, Culprit.whole_role(role)).trip)


def stop_on(tx: Transaction, place: Place) -> Stop | None:
    """The stop that holds this work until an owner answers, if there is one."""
    if not tx.config.breakers.for_role(place.role).stopping:
        return None
    if trip := pending_trip(tx, place.role):
        return next((stop for stop in stops_of(trip) if stop.culprit.covers(place)), None)
    return None


def trip_breaker(tx: Transaction, stop: Stop, *, has_just_begun: bool) -> bool:
    """Act on a count that has reached its breaker's setting. Returns whether work is stopped.

    Only a count that `has_just_begun` to be too high warns, so an endless one warns once.
    """
    role, today = stop.culprit.role, tx.periods.day.key
    own = state_of(tx, Culprit.whole_role(role))
    if own.muted_on.get(stop.breaker) == today:
        return False
    if stop.breaker in tx.config.breakers.for_role(role).stopping:
        _add_to_card(tx, stop)
        return True
    if has_just_begun and own.warned_on.get(stop.breaker) != today:
        own.warned_on[stop.breaker] = today
        save(tx, own)
        summary = (
            f"Possible runaway: {_in_its_role(stop.culprit)} {stop.evidence}. Nothing was "
            "stopped. To have such work stopped, see Breakers in the dashboard's settings."
        )
        _emit_tripped(tx, stop, WARN, summary)
    return False


def close(tx: Transaction, trip: Trip, status: str, outcome: str, actor: Actor = NOBODY) -> None:
    trip.status, trip.outcome, trip.closed_at = status, outcome, tx.now
    trip.closed_by, trip.closed_via = actor
    tx.trips.save(trip)
    own = state_of(tx, Culprit.whole_role(trip.role))
    own.trip = ""
    save(tx, own)
    summary = f"The breakers' card of role {trip.role}: {outcome}"
    _emit_card(tx, trip, Event.Type.CARD_CLOSED, summary, actor)
    tx.wake_waiters()


def _add_to_card(tx: Transaction, stop: Stop) -> None:
    role = stop.culprit.role
    trip = pending_trip(tx, role) or _open(tx, role)
    stops = stops_of(trip)
    if len(stops) >= MAX_STOPS and stop.culprit.scope != "role":
        evidence = f"had more than {MAX_STOPS} of its sessions and runs stopped"
        stop = replace(stop, culprit=Culprit.whole_role(role), evidence=evidence, project="")
    # Calls that were under way go on ending after the stop.
    if any((each.breaker, each.culprit) == (stop.breaker, stop.culprit) for each in stops):
        return
    keep_stops(tx, trip, [*stops, stop])
    summary = f"A breaker stopped {_in_its_role(stop.culprit)}, which {stop.evidence}."
    _emit_tripped(tx, stop, STOP, summary, trip.id)
    tx.wake_waiters()


def _open(tx: Transaction, role: str) -> Trip:
    trip = tx.trips.save(Trip(id=new_id(), scope="role", name=role, at=tx.now))
    own = state_of(tx, Culprit.whole_role(role))
    own.trip = trip.id
    save(tx, own)
    _emit_card(tx, trip, Event.Type.CARD_OPENED, f"Work of role {role} was stopped by a breaker.")
    return trip


def _in_its_role(culprit: Culprit) -> str:
    return str(culprit) if culprit.scope == "role" else f"{culprit} of role {culprit.role}"


def _emit_tripped(tx: Transaction, stop: Stop, action: str, summary: str, card: str = "") -> None:
    culprit = stop.culprit
    run = tx.runs.get(culprit.name) if culprit.scope == "run" else None
    data = {
        "breaker": stop.breaker,
        "action": action,
        "scope": "role",
        "id": culprit.role,
        "session": culprit.name if culprit.scope == "session" else None,
        "run": culprit.name if culprit.scope == "run" else None,
        "evidence": stop.evidence,
        "card": card or None,
    }
    place = {"scenario": run.scenario, "run": run.id} if run else {"scenario": "", "run": ""}
    tx.emit(Event.Type.BREAKER_TRIPPED, summary, data, NOBODY, card=card, **place)


def _emit_card(tx: Transaction, trip: Trip, type: str, summary: str, actor: Actor = NOBODY) -> None:
    # It has the fields of every card's event, so that their readers find what they expect.
    data = {
        "card": trip.id,
        "kind": "breaker",
        "status": trip.status,
        "budget": f"role {trip.role}, breakers",
        "scope": "role",
        "id": trip.role,
        "window": None,
        "unit": None,
        "run": None,
    }
    tx.emit(type, summary, data, actor, card=trip.id)
