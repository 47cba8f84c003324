from contextlib import ExitStack

import pytest

from spendgate_client import BudgetRefused, WorkloadPaused
from tests.support.breakers import set_breakers


def repeat(gate, **options):
    with ExitStack() as turns:
        for _ in range(3):
            turns.enter_context(gate.turn(fingerprint="search: bricks " * 1000, **options))


def test_equal_fingerprints_end_in_a_refusal_or_a_paused_run(gate):
    set_breakers(repeats=2)
    with pytest.raises(WorkloadPaused) as paused:
        repeat(gate, run="nightly")
    assert (paused.value.reason, paused.value.category) == ("breaker", "breaker_tripped")
    with pytest.raises(BudgetRefused, match="sent the same request 2 times") as refused:
        repeat(gate)
    assert refused.value.category == "breaker_tripped"
