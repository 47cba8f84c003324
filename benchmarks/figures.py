"""A measured figure beside its target."""

from collections.abc import Callable
from statistics import median
from typing import NamedTuple

ROUNDS = 5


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
) -> Figure:
    """The two take turns, so that a machine whose speed drifts treats both alike."""
    rounds = [(measure(), yardstick()) for _ in range(ROUNDS)]
    ratios = [ours / theirs for ours, theirs in rounds]
    medians = words.format(*(median(side) for side in zip(*rounds, strict=True)))
    text = f"{medians}: {median(ratios):.2f}× ({min(ratios):.2f} to {max(ratios):.2f})"
    target = f"at least {least}×" if least else f"at most {most}×"
    return Figure(text, target, least <= median(ratios) <= most)
