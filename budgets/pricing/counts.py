"""What a call used, in kinds that each have a price."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Self

from msgspec import Struct
from msgspec.structs import replace

from budgets.rules.errors import Invalid

CACHE_READS = ("cache_read", "cache_audio_read", "cache_image_read", "cache_video_read")
CACHE_WRITES = ("cache_write", "cache_write_1h")
INPUTS = ("input", *CACHE_READS, *CACHE_WRITES, "input_audio", "input_image", "input_video")
OUTPUTS = ("output", "output_audio", "output_image", "output_video", "output_citation")
TOKENS = frozenset(INPUTS + OUTPUTS)

# No one call comes near these, and they are below what a counter that overflowed shows.
# The input is a thousand passes over a million tokens, and the output 128 choices of a million.
MOST_INPUT = 10**9
MOST_OUTPUT = 2 * 10**8
_MOST_OF_A_MEASURE = {
    "input_tokens": MOST_INPUT,
    "output_tokens": MOST_OUTPUT,
    "input_characters": 10**9,
    "audio_seconds": 10**7,
}
_MEASURE_OF = dict.fromkeys(INPUTS, "input_tokens") | dict.fromkeys(OUTPUTS, "output_tokens")
_MOST_USES = 10**6


class Usage(Struct, frozen=True):
    """One model's part in a call."""

    model: str
    # By kind: INPUTS, OUTPUTS, or something else with a price, such as web_searches or
    # audio_seconds. Nothing is counted under two kinds.
    counts: dict[str, int]
    # The service tier, or Anthropic's speed.
    tier: str = ""
    # Whether it was kept to one region, which costs more.
    regional: bool = False
    # Why its price can only be an estimate.
    note: str = ""
    # The part of the output that was reasoning. A few models have a price of their own for it.
    reasoning_tokens: int = 0
    # On the first part: what the provider says the whole call cost, in billionths of a dollar.
    bill: int | None = None
    # Whether this model took over from the one that was asked for.
    is_fallback: bool = False
    # Whether the provider reports these tokens but does not charge for them.
    is_unbilled: bool = False
    # How long a background call was allowed to take, such as "8h", if that makes it cheaper.
    completion_window: str = ""
    # For the sum of a batch's requests: how many they are, and the input of the largest.
    requests: int = 1
    longest_prompt: int = 0

    @property
    def prompt_tokens(self) -> int:
        """The length that decides whether a long prompt's prices apply."""
        return self.longest_prompt or self.input_tokens

    @property
    def input_tokens(self) -> int:
        return self.count_of(INPUTS)

    @property
    def output_tokens(self) -> int:
        return self.count_of(OUTPUTS)

    def count_of(self, kinds: tuple[str, ...]) -> int:
        return sum(filter(None, map(self.counts.get, kinds)))

    def with_note(self, note: str) -> Self:
        return replace(self, note=f"{self.note} {note}".strip()) if note else self


def check_reachable(parts: Sequence[Usage]) -> None:
    """Refuse counts that are a provider's fault, so that they are not booked as a fortune."""
    totals = {"input_tokens": 0, "output_tokens": 0}
    for part in parts:
        for kind, count in part.counts.items():
            measure = _MEASURE_OF.get(kind, kind)
            totals[measure] = totals.get(measure, 0) + count
    for kind, count in totals.items():
        if count > _MOST_OF_A_MEASURE.get(kind, _MOST_USES):
            what = kind.replace("_", " ")
            raise Invalid(f"counts {count:,} {what}, which no model can reach in one call")


def split(kinds: tuple[str, ...], total: int, **parts: int) -> dict[str, int]:
    """Take the parts out of a total. What is left is of the first kind."""
    counts = {}
    for kind, part in parts.items():
        if (part := min(part, total)) > 0:
            counts[kind], total = part, total - part
    return {kinds[0]: total, **counts}


def from_totals(reported: Mapping[str, int]) -> dict[str, int]:
    """Turn totals that overlap into counts that do not.

    Most providers count a cached audio token three times: as input, as a cache read and as audio.
    """
    totals = defaultdict(int, reported)
    inputs = {
        "cache_write_1h": totals["cache_write_1h"],
        "cache_write": totals["cache_write"] - totals["cache_write_1h"],
        **{kind: totals[kind] for kind in CACHE_READS[1:]},
        "cache_read": totals["cache_read"] - sum(totals[kind] for kind in CACHE_READS[1:]),
        "input_audio": totals["input_audio"] - totals["cache_audio_read"],
        "input_image": totals["input_image"] - totals["cache_image_read"],
        "input_video": totals["input_video"] - totals["cache_video_read"],
    }
    outputs = {kind: totals[kind] for kind in OUTPUTS[1:]}
    others = {kind: count for kind, count in totals.items() if count and kind not in TOKENS}
    tokens = split(INPUTS, totals["input"], **inputs) | split(OUTPUTS, totals["output"], **outputs)
    return tokens | others
