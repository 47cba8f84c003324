"""The hour window: where its counters start, and when they refill."""

from dataclasses import replace
from datetime import datetime

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from budgets.controls import apply_limits, corrections
from budgets.maintenance import audit, retention
from budgets.models import Counter, Entry, Period
from budgets.rules.amounts import to_amount
from budgets.rules.limit_diff import INHERIT, Change
from budgets.rules.limits import Slot
from budgets.store.transaction import locked
from hitl import tasks
from tests.support.cast import as_owner, budget, raise_to, set_limit

pytestmark = pytest.mark.usefixtures("clock")

WORK = {"role": "coder", "scenario": "nightly", "labels": {"customer": "acme"}}


def move_to_zone(zone, edit=lambda config: config):
    as_owner(apply_limits.commit, lambda config: replace(edit(config), timezone=zone))


@pytest.mark.parametrize(
    ("place", "own"),
    [
        ("brain hour", "brain hour"),
        ("role coder hour", "role coder hour"),
        ("role hour", "role coder hour"),
        ("scenario nightly hour", "scenario nightly hour"),
        ("scenario hour", "scenario nightly hour"),
        ("label customer=acme hour", "label customer=acme hour"),
        ("label customer hour", "label customer=acme hour"),
    ],
)
def test_a_new_limit_starts_from_the_hour_and_refills_with_it(agent, clock, place, own):
    clock("2026-03-09T11:59Z")
    agent.spend(7, **WORK)
    of_last_hour = agent.start(5, **WORK)
    clock("2026-03-09T12:05Z")
    agent.spend(2, **WORK)
    still_open = agent.start(1, **WORK)

    set_limit(place, 4)
    set_limit(place, 10, "turns")
    agent.settle(of_last_hour, 5)
    assert (budget(own)["spent"], budget(own)["reserved"]) == ("2.00", "1.00")
    assert budget(own, "turns")["spent"] == "2"
    assert agent.verdict(1.5, **WORK) == "budget_busy"
    agent.settle(still_open, 1)
    assert agent.verdict(1.5, **WORK) == "budget_refused"
    assert audit.wrong_totals() == []

    clock("2026-03-09T13:00Z")
    assert agent.verdict(4, **WORK) == "admitted"


def test_spend_while_the_limit_was_off_counts_when_it_is_back(agent):
    set_limit("role hour", 4)
    agent.spend(1, role="coder")
    set_limit("role hour", INHERIT)
    agent.spend(2, role="coder")
    set_limit("role hour", 4)
    assert budget("role coder hour")["spent"] == "3.00"


def test_a_raise_ends_with_its_hour(agent, clock):
    set_limit("brain hour", 1)
    raise_to("brain hour", 5)
    assert agent.verdict(3) == "admitted"
    assert audit.wrong_totals() == []
    clock("2026-03-09T13:00Z")
    assert budget("brain hour")["limit"] == "1.00"


def test_from_now_leaves_out_earlier_spend_and_its_corrections(agent, clock):
    agent.spend(3)
    set_limit("brain hour", 2, counts="from_now")
    as_owner(corrections.correct, Entry.objects.get().id, to_amount(9), "")
    agent.spend(1)
    assert budget("brain hour")["spent"] == "1.00"
    assert audit.wrong_totals() == []
    clock("2026-03-09T13:00Z")
    agent.spend(2)
    assert agent.verdict(0.01) == "budget_refused"


def test_a_parent_holds_room_only_in_the_hour_that_admitted_it(agent, clock):
    set_limit("brain hour", 4)
    clock("2026-03-09T12:55Z")
    parent = agent.start(3)
    assert agent.verdict(2, parent=parent) == "budget_refused"
    clock("2026-03-09T13:00Z")
    assert agent.verdict(4, parent=parent) == "admitted"


def test_a_new_zone_gives_no_early_refill(agent, clock):
    clock("2026-03-09T12:10Z")
    agent.spend(2)
    clock("2026-03-09T12:40Z")
    move_to_zone("Asia/Kathmandu", Change(Slot("brain", "", "hour"), to_amount(2)))
    assert agent.verdict(1) == "budget_refused"
    assert audit.wrong_totals() == []

    ends = []
    for _ in range(3):
        ends.append(budget("brain hour")["resets_at"])
        clock(ends[-1].isoformat())
        agent.spend(2)
    expected = ["2026-03-09T13:00Z", "2026-03-09T14:15Z", "2026-03-09T15:15Z"]
    assert ends == [datetime.fromisoformat(text) for text in expected]


def test_with_no_hourly_limit_a_new_hour_costs_nothing(agent, clock):
    set_limit("brain day", 100)
    agent.spend(1)
    clock("2026-03-09T14:00Z")
    with CaptureQueriesContext(connection) as queries:
        agent.spend(1)
    assert not [query for query in queries if "budgets_period" in query["sql"]]
    assert not Period.objects.filter(window="hour").exists()


def test_doctor_finds_a_wrong_hourly_counter(agent):
    set_limit("role hour", 4)
    agent.spend(1, role="coder")
    with locked():
        Counter.objects.update(spent=to_amount(3))
    [wrong] = audit.wrong_totals()
    assert str(wrong).startswith("role coder, hour of 2026-03-09 12:00, usd: the counter")
    with locked():
        Counter.objects.update(spent=to_amount(1))


def test_the_counters_of_past_hours_are_dropped(agent, clock):
    set_limit("brain hour", 4)
    agent.spend(1)
    clock("2026-03-10T14:00Z")
    tasks.sweep()
    retention.prune()
    assert not Counter.objects.exists()
