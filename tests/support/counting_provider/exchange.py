"""One request and its answer, as each of the fake's APIs sees them."""

from dataclasses import dataclass, field
from decimal import Decimal

from tests.support.counting_provider.models import find_model
from tests.support.counting_provider.script import Move, Plan, next_move
from tests.support.counting_provider.tokens import PromptCache, Tokens, prose


class Invalid(Exception):
    """A request that the provider answers with 400, and does not bill."""


@dataclass
class Answer:
    whole: dict | bytes
    tokens: Tokens
    cost: Decimal
    # The same answer as a stream.
    events: list = field(default_factory=list)
    cap: int | None = None
    is_sub_agent: bool = False


@dataclass
class Writing:
    """What the model writes in one pass."""

    text: str
    move: Move
    tokens: int
    # The most that it was allowed to write.
    most: int
    is_cut: bool


@dataclass
class Exchange:
    body: dict
    headers: dict
    plan: Plan
    cache: PromptCache
    # The tokens that the provider keeps for each response and conversation, by its id.
    stored: dict
    # How many calls came before this one.
    number: int
    # What is left of the context window once the prompt has been read.
    room: int = 0

    @property
    def model(self):
        return find_model(self.body["model"])

    @property
    def premium(self):
        """The account's choice counts unless the request has made its own."""
        is_open = self.body.get("service_tier", "auto") == "auto"
        return self.model.premium if self.plan.has_dear_account and is_open else 1

    @property
    def tier(self):
        named = self.body.get("service_tier", "auto")
        return "priority" if self.premium > 1 else "default" if named == "auto" else named

    def read(self, blocks):
        misses = self.plan.misses_cache or self.plan.is_greedy
        blocks = list(blocks)
        tokens = self.cache.count(self.body["model"], blocks, misses)
        images = sum(block.images for block in blocks)
        self.room = self.model.window - (tokens.input - images + images // self.model.image_markup)
        if self.room <= 0:
            raise Invalid(f"prompt is too long: {tokens.input} tokens > {self.model.window}")
        return tokens

    def write(self, cap, progress):
        most = min(cap or self.room, self.model.longest_answer, self.room)
        move = next_move(self.plan, progress)
        wanted = self.plan.output_tokens
        if move.ends_the_task:
            wanted = self.plan.last_answer_tokens or wanted
        shown = min(wanted, most)
        is_cut = wanted > most or self.plan.never_finishes
        text = prose(shown, seed=self.number).strip()
        if move.words and not is_cut:
            text += f"\n{move.words}"
        uses_it_all = is_cut or self.plan.writes_up_to_cap or self.plan.is_greedy
        return Writing(text, move, most if uses_it_all else shown, most, is_cut)

    def allow_only(self, fields):
        """A counting route takes fewer fields than the call that it counts."""
        for name in self.body.keys() - fields:
            raise Invalid(f"{name}: Extra inputs are not permitted")
