"""Random histories, played against the product and against a model that shares none of its code.

HISTORIES=2000 plays that many, and HISTORIES=417-417 plays one again.
"""

import os

import pytest

from tests.invariants.histories.player import Player

first, _, last = os.environ.get("HISTORIES", "24").rpartition("-")
STEPS = 60


@pytest.mark.parametrize("seed", range(int(first or 1), int(last) + 1))
def test_the_product_does_what_the_model_does(database, clock, seed):
    player = Player(seed, clock)
    try:
        player.play(STEPS)
    finally:
        # Pytest shows this if the test fails.
        print("\n".join(player.log))
