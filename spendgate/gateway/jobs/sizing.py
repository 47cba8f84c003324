"""The most that a batch can cost: each request is read and bounded as a single call would be."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from msgspec.structs import asdict, replace

from budgets.pricing.prices import PriceList
from budgets.pricing.sources import account_chooses_region
from budgets.pricing.tally import Tally
from budgets.pricing.usage import Usage, label
from budgets.rules.amounts import DOLLAR_UNITS, Amounts, add_to
from budgets.rules.errors import Invalid, Rejected
from budgets.rules.stored import from_stored
from budgets.rules.verdict import Balance
from budgets.rules.wording import counted
from budgets.store.transaction import Transaction
from budgets.turns.types import Reservation
from spendgate.gateway.apis.base import Incoming, ModelRequest, Route
from spendgate.gateway.bound import input_size, sizing
from spendgate.gateway.bound.worst_case import Bounds
from spendgate.gateway.forward.outgoing import Outgoing
from spendgate.gateway.forward.upstream import Upstream
from spendgate.gateway.jobs import abridging
from spendgate.gateway.memory import BatchSize, ModelHabits, Recalled
from spendgate.gateway.read import fields, stored_things
from spendgate.gateway.read.prompt import Prompt

# Each model's budgets are checked, and each sum is priced, under the lock.
MOST_MODELS = 32
MOST_SUMS = 1000
MOST_NAMED_IDS = 100_000
FREE_MODEL = "omni-moderation-latest"


@contextmanager
def at_place(place: str) -> Iterator[None]:
    """Say which request of a batch is refused. The field stays the one inside it."""
    try:
        yield
    except Rejected as rejected:
        message = f"In {place}: {rejected.message}"
        raise Rejected(rejected.category, message, field=rejected.field) from None


class Reader:
    """Takes a batch's requests one by one, and keeps only counts and names."""

    def __init__(self, upstream: Upstream, headers: Mapping[str, str], prices: PriceList) -> None:
        self._upstream, self._prices = upstream, prices
        self._headers = {"anthropic-beta": headers.get("anthropic-beta", "")}
        self._tally = Tally(prices.rates)
        self.requests = self._uncapped = 0
        self._unbounded: list[str] = []
        # Each with the first place that names it.
        self._models: dict[str, str] = {}
        self.stored_ids: dict[str, str] = {}
        self.item_ids: dict[str, str] = {}
        self.file_ids: dict[str, str] = {}

    def add(self, place: str, route: Route, content: dict[str, Any]) -> None:
        self.requests += 1
        if route.read is None:
            self._models.setdefault(label(content, "model") or FREE_MODEL, place)
        else:
            asked, prompt = self._read(route, body := fields.encode(content))
            size, _ = input_size.measure(prompt, {}, None, Recalled())
            self._add_worst_case(place, asked, size.most + abridging.missing_tokens(prompt, body))
            self._note_ids(place, prompt)
        if len(self._models) > MOST_MODELS:
            raise Invalid(f"a batch can use at most {MOST_MODELS} models", field="model")
        if len(self._tally) > MOST_SUMS:
            message = f"The batch has over {MOST_SUMS:,} mixes of model and size. Split it."
            raise Rejected("too_large", message)

    def size(self, endpoint: str = "") -> BatchSize:
        if not self.requests:
            raise Invalid("The batch has no requests.")
        return BatchSize(
            provider=self._upstream.config.name,
            endpoint=endpoint,
            requests=self.requests,
            models=list(self._models.items()),
            parts=[asdict(part) for [part] in self._tally.sums],
            uncapped=self._uncapped,
            unbounded=self._unbounded,
        )

    def _read(self, route: Route, body: bytes) -> tuple[ModelRequest, Prompt]:
        assert route.read is not None
        upstream = self._upstream
        incoming = Incoming(body, upstream.config.prices, self._headers)
        asked, prompt = route.read(incoming)
        if asked.is_background:
            raise Invalid("cannot be used in a batch", field="background")
        if any(upstream.usual_name(model) != model for model in asked.worst.models):
            request = Outgoing("POST", "", body=body)
            upstream.api.rename(request, upstream.usual_name)
            renamed = fields.encode(request.edit())
            return route.read(Incoming(renamed, incoming.seller, incoming.headers))
        return asked, prompt

    def _add_worst_case(self, place: str, asked: ModelRequest, most_input: int) -> None:
        """No bound can be added to a request, since a file is sent before it is made a batch."""
        worst, prices = asked.worst, self._prices
        if not self._unbounded and (unbounded := worst.unbounded_as_sent("Set it")):
            self._unbounded = [place, *unbounded]
        self._uncapped += worst.cap is None
        bounds = Bounds(most_input, worst.most_output(worst.window(prices, worst.model)))
        for model in (worst.model, *worst.alternatives):
            for part in worst.parts(prices, bounds, model):
                self._tally.add([replace(part, tier="")])
        for model in worst.models:
            self._models.setdefault(model, place)

    def _note_ids(self, place: str, prompt: Prompt) -> None:
        for known, named in (
            (self.stored_ids, prompt.stored_ids),
            (self.item_ids, prompt.item_ids),
            (self.file_ids, stored_things.files_in(prompt.content)),
        ):
            for id in named:
                known.setdefault(id[:300], place)
            if len(known) > MOST_NAMED_IDS:
                message = f"The batch names over {MOST_NAMED_IDS:,} ids, which is the most."
                raise Rejected("too_large", message)


@dataclass(slots=True)
class Sizing:
    """Works out a batch's reservation under the lock, at the rates of that moment."""

    upstream: Upstream
    size: BatchSize
    # By model.
    habits: Mapping[str, ModelHabits]

    def __call__(self, tx: Transaction, balances: list[Balance]) -> Reservation:
        upstream, size = self.upstream, self.size
        upstream.check_unchanged(tx)
        prices = replace(upstream.price_list(tx.config.rates, tx.now), is_batch=True)
        amounts: Amounts = {}
        by_model: dict[str, Amounts] = {}
        notes = [f"It is a batch of {counted(size.requests, 'request')}."]
        is_hard = sizing.has_hard_limit(tx, balances, {"usd": 1})
        for stored in size.parts:
            part = from_stored(Usage, stored)
            part = replace(part, regional=part.regional or self._is_regional(part.model, is_hard))
            cost = upstream.billed(prices.cost([part], at_worst=True))
            add_to(amounts, cost.amounts)
            add_to(by_model.setdefault(part.model, {}), cost.amounts)
            if cost.guessed_model and len(notes) == 1:
                notes.append(f"That rests on a guessed price. {cost.note}")
        if size.unbounded and sizing.has_hard_limit(tx, balances, amounts):
            place, field, advice = size.unbounded
            with at_place(place):
                raise sizing.unbounded(field, advice)
        if size.uncapped:
            notes.append(
                f"With no cap on the output, {size.uncapped:,} of them reserve the longest answer."
            )
        free_of = upstream.free_of if amounts.get("usd_list") else DOLLAR_UNITS
        return Reservation(amounts, free_of, " ".join(notes), by_model=by_model)

    def _is_regional(self, model: str, is_hard: bool) -> bool:
        """Whether the account keeps it to one region, or under a hard limit, whether it may."""
        habits = self.habits.get(model, ModelHabits())
        if is_hard and (self.upstream.is_at_seller or habits.has_account):
            return account_chooses_region(self.upstream.config.prices, model) or habits.regional
        return habits.regional
