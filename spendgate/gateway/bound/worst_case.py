"""The most that a call can use, by the providers' own rules, within given bounds."""

from collections import Counter
from typing import Self

from msgspec import Struct, field
from msgspec.structs import replace

from budgets.pricing.prices import PriceList
from budgets.pricing.usage import Usage

# The price list does not say how much a model can write in one answer. Few can write more.
LONGEST_ANSWER = 128_000
# For a model whose context window is not listed.
LARGEST_WINDOW = 1_050_000
# After the thinking that a call asks for, at least this much is left for its answer.
ANSWER_AFTER_THINKING = 1024

# No provider bounds what a tool brings back. These are twice the largest that were recorded.
SEARCH_RESULT = 40_000
OTHER_RESULT = 10_000
# How often a tool may be used when the gateway has to choose, and when nothing limits it.
USUAL_SEARCHES = 5
USUAL_USES = 10
UNLIMITED_USES = 100
# The work under the lock grows with a caller's own limit on uses.
MOST_USES = 10_000
MOST_TOOLS = 32
MOST_OTHER_MODELS = 16


class ServerTool(Struct, frozen=True):
    """A tool that the provider runs during the call. The model then reads everything again."""

    # The caller's limits on its uses and on the tokens of each result. None means that it set none.
    uses: int | None = None
    result: int | None = OTHER_RESULT
    # What the gateway sets in their place.
    usual_uses: int = USUAL_USES
    usual_result: int = OTHER_RESULT
    can_be_limited: bool = True
    # The kind of fee for each use, if there is one.
    fee: str = ""
    # An advisor: a model that reads the conversation, and whose answer is the result.
    advisor: str = ""
    # What other models use each time, such as to draw an image.
    each_use: tuple[Usage, ...] = ()


class Fallback(Struct, frozen=True):
    """A model that does the whole call again if the one before it declines."""

    model: str
    # Its own cap, if it does not share the call's.
    cap: int | None
    tier: str


class Bounds(Struct, frozen=True):
    """What is reserved for, and which of it is written into the request."""

    input: int
    cap: int
    sets_cap: bool = False
    # The gateway's limit on the uses of each tool. None leaves the tools as they were sent.
    uses: int | None = None
    sets_uses: bool = False
    # Whether `uses` also lowers a limit that the caller chose.
    lowers_uses: bool = False
    # The standard tier is asked for by name, so that the account cannot choose a dearer one.
    sets_tier: bool = False

    def uses_of(self, tool: ServerTool) -> int:
        if self.uses is None or not tool.can_be_limited or (tool.uses and not self.lowers_uses):
            return tool.uses or UNLIMITED_USES
        return min(tool.uses or tool.usual_uses, self.uses)

    def result_of(self, tool: ServerTool) -> int:
        if tool.result is not None:
            return tool.result
        if self.uses is not None:
            return tool.usual_result
        return LONGEST_ANSWER if tool.advisor else LARGEST_WINDOW


class WorstCase(Struct):
    """All that a request says about its cost, but for the size of its input."""

    model: str
    tier: str = ""
    # Without this, the provider's account chooses the tier.
    names_tier: bool = False
    regional: bool = False
    # The dearest that the account may choose.
    open_tier: str = ""
    is_region_open: bool = False
    # A field that lets the provider work without any bound, and what to do about it.
    unbounded: tuple[str, str] | None = None

    input_kind: str = "input"
    # How many context windows of input can be billed, such as one for each text to embed.
    windows: int = 1
    # The request asks for a larger context window than the model usually has.
    least_window: int = 0

    # The cap on the output of each choice, if there is one that the provider obeys.
    cap: int | None = 0
    # The most that the model is taken to write when it has no cap.
    longest_answer: int = LONGEST_ANSWER
    # What its maker says that it can write, if that is less.
    published_answer: int = 0
    # The provider refuses a cap that does not fit in a window which the gateway cannot be sure of.
    has_small_window: bool = False
    # A lower cap would leave no room to answer after the thinking that the call asks for.
    least_cap: int = 0
    # Output that is billed but does not count toward the cap.
    beyond_cap: int = 0
    output_kind: str = "output"
    choices: int = 1

    # Whatever else is counted, by kind: fees, characters, seconds or image tokens.
    extras: Counter[str] = field(default_factory=Counter)
    tools: list[ServerTool] = []
    # Anthropic calls the model up to this many times, each with the whole cap, however few uses
    # the tools have. Elsewhere there is one pass for each use, and the cap is for all together.
    passes_with_tools: int | None = None
    # One limit holds for the uses of all tools together.
    tools_share_uses: bool = False
    # The provider may first summarise the conversation, which is one more pass.
    compacts: bool = False

    fallbacks: list[Fallback] = []
    # What other models use once.
    others: list[Usage] = []
    # Models that may answer in place of `model`. Only the one that does is billed.
    alternatives: list[str] = []

    @property
    def models(self) -> list[str]:
        """Every model that the call can use, the one that it asks for first."""
        if not (self.tools or self.others or self.alternatives or self.fallbacks):
            return [self.model]
        parts = [*self.others, *(p for tool in self.tools for p in tool.each_use)]
        advisors = [tool.advisor for tool in self.tools if tool.advisor]
        stand_ins = *self.alternatives, *(each.model for each in self.fallbacks)
        names = self.model, *stand_ins, *advisors, *(part.model for part in parts)
        return list(dict.fromkeys(names))

    @property
    def is_account_in_doubt(self) -> bool:
        return bool(self.open_tier) or self.is_region_open

    def at_dearest(self, *, sets_tier: bool) -> Self:
        """As an account that chooses the dearest would have it served."""
        tier = self.tier if sets_tier else self.open_tier or self.tier
        return replace(self, tier=tier, regional=self.regional or self.is_region_open)

    @property
    def capped_passes(self) -> int:
        """How many times the cap can be written."""
        return (self.passes_with_tools or 1) if self.tools else 1

    def unbounded_as_sent(self, advice: str) -> tuple[str, str] | None:
        """`unbounded`, for a request to which the gateway adds no limit on the uses of tools."""
        if self.tools_share_uses and not all(tool.uses for tool in self.tools):
            return "max_tool_calls", advice
        return self.unbounded

    def window(self, prices: PriceList, model: str) -> int | None:
        listed = prices.context_window(model)
        return listed and max(listed, self.least_window)

    def most_output(self, window: int | None) -> int:
        """The most that one choice can come to, if the request is sent as it is."""
        # A provider refuses a cap beyond the window, or takes it as none.
        if self.cap is None or self.cap > (window or LARGEST_WINDOW):
            return min(self.longest_answer, window or LARGEST_WINDOW)
        return self.cap

    def parts(self, prices: PriceList, bounds: Bounds, model: str) -> list[Usage]:
        """What each model can use, if it is `model` that answers."""
        parts = self._attempt(prices, bounds, model, bounds.cap, self.tier)
        for kind, count in self.extras.items():
            parts[0].counts[kind] = parts[0].counts.get(kind, 0) + count
        for each in self.fallbacks:
            parts += self._attempt(prices, bounds, each.model, each.cap or bounds.cap, each.tier)
        return [*parts, *self.others]

    def _attempt(
        self, prices: PriceList, bounds: Bounds, model: str, cap: int, tier: str
    ) -> list[Usage]:
        window = self.window(prices, model) or LARGEST_WINDOW
        output = min(cap + self.beyond_cap, window) * self.choices
        readings = self._readings(bounds, output, window)
        read, written = sum(readings), output * self.capped_passes
        if self.compacts:
            read, written = read + readings[-1], written + output
        counts = {self.input_kind: read, self.output_kind: written}
        others = []
        for tool in self.tools:
            uses = bounds.uses_of(tool)
            if tool.fee:
                counts[tool.fee] = counts.get(tool.fee, 0) + uses
            if tool.advisor:
                advice = {self.input_kind: readings[-1], "output": bounds.result_of(tool)}
                others.append(_times(Usage(tool.advisor, advice, regional=self.regional), uses))
            others += [_times(part, uses) for part in tool.each_use]
        return [Usage(model, counts, tier, self.regional), *others]

    def _readings(self, bounds: Bounds, output: int, window: int) -> list[int]:
        """The input of each pass. A pass reads the prompt, and all that earlier ones added."""
        most = window * self.windows
        first = min(bounds.input, most)
        if not self.tools:
            return [first]
        together = max if self.tools_share_uses else sum
        uses = together(bounds.uses_of(tool) for tool in self.tools)
        results = together(bounds.uses_of(tool) * bounds.result_of(tool) for tool in self.tools)
        if self.passes_with_tools:
            # All the uses can come in the first pass.
            added = [results + output * done for done in range(1, self.passes_with_tools)]
        else:
            added = [results * done // uses + output for done in range(1, uses + 1)]
        return [first, *(min(first + more, most) for more in added)]


def _times(part: Usage, times: int) -> Usage:
    counts = {kind: count * times for kind, count in part.counts.items()}
    return Usage(part.model, counts, part.tier, part.regional)
