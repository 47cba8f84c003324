from dataclasses import replace
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from budgets.controls import apply_limits
from budgets.rules.windows import CALENDAR_WINDOWS, span_at
from tests.support.cast import answer, as_owner, budget, raise_to, set_limit

NEW_YORK = ZoneInfo("America/New_York")
at = datetime.fromisoformat


def move_to_zone(name):
    as_owner(apply_limits.commit, lambda config: replace(config, timezone=name))


def test_an_early_utc_hour_of_january_is_decembers_in_new_york():
    assert span_at("month", at("2026-01-01T04:30Z"), NEW_YORK).start == at("2025-12-01T05:00Z")


@pytest.mark.parametrize(("day", "hours"), [("2026-03-08", 23), ("2026-11-01", 25)])
def test_a_day_follows_the_clock_changes(day, hours):
    start, end = span_at("day", at(f"{day}T17:00Z"), NEW_YORK)
    assert end - start == timedelta(hours=hours)


def test_a_week_runs_from_monday_to_sunday():
    span = span_at("week", at("2026-03-15T23:59Z"), ZoneInfo("UTC"))
    assert span == (at("2026-03-09T00:00Z"), at("2026-03-16T00:00Z"))


@given(
    st.sampled_from(CALENDAR_WINDOWS),
    st.datetimes(at("2024-01-01"), at("2030-01-01"), timezones=st.just(UTC)),
    st.sampled_from(["America/Havana", "America/Santiago", "Australia/Lord_Howe", "Asia/Beirut"]),
)
def test_windows_leave_no_gap_even_where_midnight_is_skipped(window, moment, zone):
    span = span_at(window, moment, ZoneInfo(zone))
    assert span.start <= moment < span.end == span_at(window, span.end, ZoneInfo(zone)).start


def test_the_day_turns_at_midnight_in_the_brains_zone(agent, clock):
    move_to_zone("Asia/Seoul")
    set_limit("brain day", 1)
    clock("2026-03-10T03:00Z")
    agent.spend(1)
    clock("2026-03-10T14:59:59Z")
    assert agent.verdict() == "budget_refused"
    clock("2026-03-10T15:00:00Z")
    assert agent.verdict() == "admitted"


def test_a_window_refills_with_no_worker(agent, clock):
    set_limit("brain day", 1)
    agent.spend(1)
    verdicts = []
    for tick in range(7):
        clock((at("2026-03-09T23:59Z") + timedelta(seconds=10 * tick)).isoformat())
        verdicts.append(agent.verdict(kind="heartbeat"))
    assert verdicts == ["budget_refused"] * 6 + ["admitted"]


def test_a_change_of_zone_neither_refills_a_day_nor_makes_a_short_one(agent, clock):
    set_limit("brain day", 1)
    agent.spend(1)
    move_to_zone("America/New_York")
    assert budget("brain day")["resets_at"] == at("2026-03-10T00:00Z")
    assert agent.verdict() == "budget_refused"
    clock("2026-03-10T01:00Z")
    assert agent.verdict() == "admitted"
    assert budget("brain day")["resets_at"] == at("2026-03-11T04:00Z")


def test_with_an_empty_ledger_a_change_of_zone_is_immediate(agent, clock):
    set_limit("brain day", 1)
    move_to_zone("Asia/Seoul")
    assert budget("brain day")["resets_at"] == at("2026-03-09T15:00Z")


def test_spend_belongs_to_the_window_that_admitted_it(agent, clock):
    set_limit("brain day", 5)
    set_limit("brain week", 5)
    clock("2026-03-09T23:59Z")
    turn = agent.start(1)
    clock("2026-03-10T00:01Z")
    assert budget("brain day")["reserved"] == "0.00"
    agent.settle(turn, 2)
    assert [budget(f"brain {window}")["spent"] for window in ("day", "week")] == ["0.00", "2.00"]


def test_a_raise_ends_with_its_window(agent, owner, clock):
    set_limit("brain day", 20)
    set_limit("brain month", 400)
    agent.spend(20)
    agent.ask()
    answer(owner, "double")
    assert budget("brain day")["limit"] == "40.00"
    clock("2026-03-10T12:00Z")
    assert [budget(f"brain {window}")["limit"] for window in ("day", "month")] == [
        "20.00",
        "400.00",
    ]


def test_a_total_never_refills_and_keeps_its_raise(agent, clock):
    set_limit("role total", 1)
    agent.spend(2)
    raise_to("role agent total", 2)
    clock("2027-06-01T00:00Z")
    assert agent.verdict() == "budget_refused"
    assert budget("role agent total")["limit"] == "2.00"


def test_each_run_has_its_own_day(agent, clock):
    set_limit("scenario run_day", 1)
    agent.spend(1, run="a")
    assert [agent.verdict(run="a"), agent.verdict(run="b")] == ["budget_refused", "admitted"]
    clock("2026-03-10T00:00Z")
    assert agent.verdict(run="a") == "admitted"


def test_a_from_now_limit_leaves_out_earlier_spend_and_keeps_its_start(agent, clock):
    agent.spend(7)
    set_limit("brain month", 5, counts="from_now")
    agent.spend(2)
    set_limit("brain month", 6)
    assert budget("brain month")["spent"] == "2.00"
    set_limit("brain month", 6, counts="window")
    assert budget("brain month")["spent"] == "9.00"


@pytest.mark.parametrize(
    ("zone", "first", "minutes"),
    [
        ("Asia/Kolkata", "2026-03-09T11:30Z", [60, 60]),
        ("Asia/Kathmandu", "2026-03-09T11:15Z", [60, 60]),
        ("America/New_York", "2026-03-08T06:00Z", [60, 60, 60]),
        ("America/New_York", "2026-11-01T05:00Z", [60, 60, 60]),
        ("Australia/Lord_Howe", "2026-04-04T14:00Z", [60, 30, 60]),
        ("Australia/Lord_Howe", "2026-10-03T14:30Z", [60, 30, 60]),
    ],
)
def test_hours_follow_the_zones_clock_with_no_gap_or_overlap(zone, first, minutes):
    start = at(first)
    for length in minutes:
        end = start + timedelta(minutes=length)
        for moment in (start, end - timedelta(microseconds=1)):
            assert span_at("hour", moment, ZoneInfo(zone)) == (start, end)
        start = end
