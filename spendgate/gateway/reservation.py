"""The most that a call should use, judged from its request."""

from dataclasses import dataclass, field

from budgets.pricing.prices import PriceList
from budgets.pricing.usage import IMAGE_MODEL, IMAGE_TOKENS, Usage
from budgets.rules.costs import Cost
from spendgate.gateway import input_size

DEFAULT_OUTPUT = 8192
# The price list does not say how much a model can write in one answer. Few can write more.
MOST_OUTPUT = 128_000
# After the thinking that a call asks for, at least this much is left for its answer.
ANSWER_AFTER_THINKING = 1024

# Allowances in tokens, for input that the body's text does not show.
STORED_CONTEXT = 50_000
TOOL_PROMPT = 600
BUILT_IN_TOOL = 5000
SEARCH_RESULT = 10_000
DEFAULT_SEARCHES = 5
MOST_SEARCHES = 100
MOST_SEARCH_TOOLS = 32
MOST_OTHER_MODELS = 16


@dataclass(frozen=True, slots=True)
class SearchTool:
    """A tool with which the provider searches or fetches, and feeds the results to the model."""

    # The kind of fee for each use, if there is one.
    fee: str
    # The caller's limit on its uses.
    most_uses: int | None


@dataclass(frozen=True, slots=True)
class OtherModel:
    """An advisor or a fallback, which reads the input again."""

    model: str
    # Its own cap, if it does not share the call's.
    cap: int | None
    tier: str


@dataclass(slots=True)
class WorstCase:
    model: str
    tier: str = ""
    regional: bool = False

    input: int = 0
    input_kind: str = "input"
    # Embeddings take many texts, and the context window is for each.
    is_batch: bool = False

    # The cap on the output of each choice, if there is one that the provider obeys.
    cap: int | None = 0
    # The most that the model is taken to write when it has no cap.
    longest_answer: int = MOST_OUTPUT
    # A lower cap would leave no room to answer after the thinking that the call asks for.
    least_cap: int = 0
    # Output that is billed but does not count toward the cap.
    beyond_cap: int = 0
    output_kind: str = "output"
    choices: int = 1

    # Whatever else is counted, by kind: fees, characters, seconds or image tokens.
    extras: dict[str, int] = field(default_factory=dict)
    searches: list[SearchTool] = field(default_factory=list)
    can_limit_searches: bool = False
    # The gateway's limit on the uses of each search tool, once it has set one.
    search_limit: int | None = None
    # The provider bills the whole input again after each search.
    rereads_input: bool = False
    draws: bool = False

    others: list[OtherModel] = field(default_factory=list)
    # Models that may answer in place of `model`. Only the one that does is billed.
    alternatives: list[str] = field(default_factory=list)

    @property
    def models(self) -> list[str]:
        """Every model that the request names."""
        return [self.model, *self.alternatives, *(other.model for other in self.others)]

    @property
    def output(self) -> int:
        return DEFAULT_OUTPUT if self.cap is None else self.cap

    @property
    def most_output(self) -> int:
        return self.longest_answer if self.cap is None else self.cap

    def add_extra(self, kind: str, count: int) -> None:
        self.extras[kind] = self.extras.get(kind, 0) + count

    def uses_of(self, tool: SearchTool) -> int:
        return min(tool.most_uses or DEFAULT_SEARCHES, self.search_limit or MOST_SEARCHES)

    def all_extras(self) -> dict[str, int]:
        """`extras`, and the fees for searches."""
        counts = dict(self.extras)
        for tool in self.searches:
            if tool.fee:
                counts[tool.fee] = counts.get(tool.fee, 0) + self.uses_of(tool)
        return counts

    def cost(self, prices: PriceList) -> Cost:
        costs = (self._cost_with(prices, model) for model in (self.model, *self.alternatives))
        return max(costs, key=lambda cost: cost.price)

    def tokens(self, prices: PriceList, model: str, cap: int) -> tuple[int, int]:
        """Input and output. The model's context window limits each."""
        window = prices.context_window(model)
        searches = sum(self.uses_of(tool) for tool in self.searches)
        # An unfitted call reserves one reading of all results, since more would refuse calls that
        # usually cost far less.
        counts_rereading = self.rereads_input and self.search_limit is not None
        results_so_far = range(searches + 1) if counts_rereading else [searches]
        readings = [self.input + results * SEARCH_RESULT for results in results_so_far]
        if window and not self.is_batch:
            readings = [min(reading, window) for reading in readings]
        return sum(readings), min(cap + self.beyond_cap, window or MOST_OUTPUT) * self.choices

    def _cost_with(self, prices: PriceList, model: str) -> Cost:
        parts = [self._part(prices, model, self.output, self.tier)]
        for kind, count in self.all_extras().items():
            parts[0].counts[kind] = parts[0].counts.get(kind, 0) + count
        for other in self.others:
            parts.append(self._part(prices, other.model, other.cap or self.output, other.tier))
        if self.draws:
            counts = {"input_image": input_size.IMAGE, "output_image": IMAGE_TOKENS}
            parts.append(Usage(IMAGE_MODEL, counts))
        return prices.cost(parts, at_worst=True)

    def _part(self, prices: PriceList, model: str, cap: int, tier: str) -> Usage:
        input_tokens, output_tokens = self.tokens(prices, model, cap)
        counts = {self.input_kind: input_tokens, self.output_kind: output_tokens}
        return Usage(model, counts, tier, self.regional)
