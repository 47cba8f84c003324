"""Adds a large fleet's past to the open database, in bulk. Every total stays right."""

from dataclasses import replace
from datetime import timedelta
from random import Random
from uuid import UUID

from django.db import connection

from budgets.accounting import counters, ledger
from budgets.accounting.balances import Need
from budgets.approvals import lifecycle
from budgets.controls import apply_limits
from budgets.models import Entry, Event, Incident, Run, Turn
from budgets.rules.amounts import ONE, to_amount
from budgets.rules.costs import Cost
from budgets.rules.limits import Budget, Limit, Slot
from budgets.runs import states
from budgets.store.transaction import catch_up, locked, read
from hitl.models import Outbox
from hitl.outbox import deliveries
from hitl.outbox.dispatch import dispatch
from spendgate.demo.fleet import ROLES, SCENARIOS
from spendgate.demo.history import DAYS
from spendgate.demo.player import OWNER

BATCH = 1000
# The totals are added up after this many batches, which bounds the memory that it takes.
BATCHES_PENDING = 10
PROJECTS, CUSTOMERS = 200, 2000
MODELS = sorted({role.model for role in ROLES.values()})
JOBS = [*SCENARIOS, *(f"scenario-{number}" for number in range(15))]


def add(runs, roles, turns=10):
    """Each role works in two scenarios, and has a limit of its own. Each run is a session."""
    names = [f"role-{number}" for number in range(roles)]
    own = {Slot("role", name, "month"): Limit(to_amount(50)) for name in names}
    with locked() as tx:
        apply_limits.commit(tx, OWNER, lambda was: replace(was, limits={**was.limits, **own}))
    random, now = Random(1), read().now
    for start in range(0, runs, BATCH):
        numbers = range(start, min(start + BATCH, runs))
        times = [now - timedelta(days=DAYS) * (1 - number / runs) for number in numbers]
        with locked() as tx:
            places = [_place(random, names, number) for number in numbers]
            for place, at in zip(places, times, strict=True):
                ledger.want_rows(tx, place, at, place.labels["model"])
            for place, at in zip(places, times, strict=True):
                tx.now, tx.periods = at, tx.calendar.at(at)
                _run(tx, random, place, turns)
        _multiply(places[0].run, places[-1].run, turns)
        if start // BATCH % BATCHES_PENDING == 0:
            catch_up()
    catch_up()
    dispatch()
    # The messages about these cards belong to the past too, and must not be sent during a measure.
    for outbox in Outbox.objects.all():
        deliveries.discard(outbox)
    if connection.vendor == "postgresql":
        # Autovacuum would have done this while the rows came in.
        connection.cursor().execute("VACUUM ANALYZE")


def _place(random, names, number):
    """One run in ten has the same role and project, so that these are far busier than the rest."""
    index = random.randrange(len(names))
    role, scenario = names[index], JOBS[(index + number % 2) % len(JOBS)]
    project = f"project-{random.randrange(PROJECTS)}"
    if number % 10 == 0:
        role, scenario, project = "reviewer", "pr-review", "storefront"
    labels = {
        "key": "fleet",
        "model": MODELS[sum(role.encode()) % len(MODELS)],
        "session": str(UUID(int=random.getrandbits(128), version=4)),
        "project": "billing-api" if number % 100 == 1 else project,
        "customer": f"customer-{random.randrange(CUSTOMERS)}",
    }
    return Need(role, scenario, f"bulk-{number:07}", labels=labels)


def _run(tx, random, place, turns):
    """Books all of a run's turns, and writes the rows of its first."""
    run = states.begin(tx, Run(id=place.run, scenario=place.scenario, role=place.role))
    run.has_turns = True
    price, tokens = int(random.lognormvariate(16, 0.6)), random.randrange(500, 9000) * ONE
    model, is_estimate = place.labels["model"], random.random() < 0.01
    whole = Cost(price * turns, units={"tokens": tokens * turns}, model=model, estimate=is_estimate)
    entry = ledger.post(tx, place, tx.now, whole, Entry.Source.TURN, turn=place.run)
    entry.usd, entry.usd_list, entry.units = price, price, {"tokens": tokens}
    flags = dict.fromkeys(("charge_on_expiry", "released", "took_input"), False)
    turn = Turn(place.run, tx.now, "settled", place.role, place.scenario, place.run, **flags)
    turn.cost, turn.labels = entry.amounts, place.labels
    tx.turns.save(turn)
    counters.spend(tx, place, tx.now, {"turns": ONE * turns})
    tx.note_spend(place, tx.now, {"turns": ONE * turns}, {"calls": turns - 1})
    if random.random() < 0.02:
        _cancelled_card(tx, place)
    # Some callers never end their runs.
    if random.random() < 0.95:
        run.state, run.idle_at = Run.State.COMPLETED, None
        states.emit(tx, run, Event.Type.RUN_ENDED, "ended as completed")


def _cancelled_card(tx, place):
    columns = lifecycle.on_budget(tx, Budget("scenario", place.scenario, "run", "usd", place.run))
    incident = Incident(details={"limit": to_amount(2), "need": place.as_json()}, **columns)
    lifecycle.open_card(tx, incident, "Work was stopped.")
    lifecycle.close(tx, incident, Incident.Status.CANCELLED, "Cancelled.", OWNER)


def _multiply(first, last, turns):
    """Copies the one turn and ledger row of each of these runs, inside the database."""
    copies = " UNION ALL ".join(f"SELECT '-{n}' AS suffix" for n in range(1, turns))
    for model, renamed in ((Turn, "id"), (Entry, "turn")):
        meta = model._meta
        columns = [f'"{c.column}"' for c in meta.concrete_fields if c is not meta.auto_field]
        values = [f"{c} || suffix" if c == f'"{renamed}"' else c for c in columns]
        with connection.cursor() as cursor:
            cursor.execute(
                f"INSERT INTO {meta.db_table} ({', '.join(columns)}) SELECT {', '.join(values)} "
                f"FROM {meta.db_table}, ({copies}) copies WHERE run BETWEEN %s AND %s",
                [first, last],
            )
