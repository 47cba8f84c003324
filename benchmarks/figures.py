"""A measured figure beside its target."""

from collections.abc import Callable
from statistics import median
from typing import NamedTuple

# A page is timed in ROUNDS rounds. A rate takes SECONDS on each side, so it gets fewer.
ROUNDS, RATE_ROUNDS = 5, 3
SECONDS = 4


class Timing(NamedTuple):
    seconds: float
    queries: int


class Figure(NamedTuple):
    text: str
    target: str
    holds: bool

    def __str__(self) -> str:
        return f"{self.text}. Target: {self.target}, {'held' if self.holds else 'MISSED'}."


def ratio(
    words: str,
    measure: Callable[[], float],
    yardstick: Callable[[], float],
    *,
    least: float = 0,
    most: float = float("inf"),
    rounds: int = RATE_ROUNDS,
) -> Figure:
    """The two take turns, so that a machine whose speed drifts treats both alike."""
    pairs = [(measure(), yardstick()) for _ in range(rounds)]
    ratios = [ours / theirs for ours, theirs in pairs]
    medians = words.format(*(median(side) for side in zip(*pairs, strict=True)))
    text = f"{medians}: {median(ratios):.3g}× ({min(ratios):.3g} to {max(ratios):.3g})"
    target = f"at least {least}×" if least else f"at most {most}×"
    return Figure(text, target, least <= median(ratios) <= most)
