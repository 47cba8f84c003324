"""What an owner does about work that a breaker has stopped. No agent's key reaches this."""

from budgets.breakers import failures, repeats, spend, trips
from budgets.breakers.culprits import Culprit, save, state_of
from budgets.breakers.trips import Stop
from budgets.controls import freezes
from budgets.models import Run, Trip
from budgets.rules.actors import Actor
from budgets.rules.breakers import FAILURES, REPEATS, SPEND
from budgets.rules.labels import label_id
from budgets.runs import states
from budgets.runs.resuming import review
from budgets.store.transaction import Transaction

_RESETS = {REPEATS: repeats.reset, FAILURES: failures.reset, SPEND: spend.reset}


def let_continue(tx: Transaction, actor: Actor, trip: Trip, *, mutes: bool = False) -> None:
    """Let the work go on. If it `mutes`, these breakers leave the role alone until tomorrow."""
    stops = trips.stops_of(trip)
    _start_from_zero(tx, stops)
    outcome = "Continued. The count starts from zero."
    if mutes:
        tripped = sorted({stop.breaker for stop in stops})
        own = state_of(tx, Culprit.whole_role(trip.role))
        own.muted_on |= dict.fromkeys(tripped, tx.periods.day.key)
        save(tx, own)
        outcome = f"Continued. Role {trip.role} is not stopped for {' or '.join(tripped)} today."
    trips.close(tx, trip, Trip.Status.CONTINUED, outcome, actor)
    review(tx, "an owner let it continue")


def stop_for_good(tx: Transaction, actor: Actor, trip: Trip) -> None:
    """Cancel each stopped run, and freeze each stopped session or role."""
    stops = trips.stops_of(trip)
    culprits = list(dict.fromkeys(stop.culprit for stop in stops))
    _start_from_zero(tx, stops)
    trips.close(tx, trip, Trip.Status.STOPPED, _what_stop_did(culprits), actor)
    for culprit in culprits:
        if culprit.scope == "role":
            freezes.freeze(tx, actor, "role", culprit.name)
        elif culprit.scope == "session":
            freezes.freeze(tx, actor, "label", label_id("session", culprit.name))
        elif (run := tx.runs.get(culprit.name)) and not run.has_ended:
            states.end(tx, run, Run.State.CANCELLED, "An owner stopped it as a runaway.", actor)
    review(tx, "an owner answered the breaker's card")


def lift_unset(tx: Transaction) -> None:
    """After the settings have changed: let go of work whose breaker stops nothing any more."""
    for trip in tx.trips.select(Trip.objects.filter(status=Trip.Status.PENDING)):
        stops, stopping = trips.stops_of(trip), tx.config.breakers.for_role(trip.role).stopping
        _start_from_zero(tx, [stop for stop in stops if stop.breaker not in stopping])
        if remaining := [stop for stop in stops if stop.breaker in stopping]:
            trips.keep_stops(tx, trip, remaining)
        else:
            outcome = "The work goes on: its breaker was switched off, or set to warn."
            trips.close(tx, trip, Trip.Status.CLOSED, outcome)


def _start_from_zero(tx: Transaction, stops: list[Stop]) -> None:
    tx.breakers.want(*(stop.culprit.key for stop in stops))
    for stop in stops:
        state = state_of(tx, stop.culprit)
        _RESETS[stop.breaker](state)
        save(tx, state)


def _what_stop_did(culprits: list[Culprit]) -> str:
    sentences = ["Stopped."]
    for scope, fate in (("role", "frozen"), ("session", "frozen"), ("run", "cancelled")):
        count = sum(culprit.scope == scope for culprit in culprits)
        if count:
            who = f"The {scope} is" if count == 1 else f"The {count} {scope}s are"
            sentences.append(f"{who} {fate}.")
    return " ".join(sentences)
