"""What a call costs: the sum of its parts, and whether that is an estimate."""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any

from msgspec import Struct
from msgspec.structs import asdict, replace

from budgets.pricing import catalog, usage
from budgets.pricing.counts import CACHE_READS, CACHE_WRITES, Usage
from budgets.pricing.sources import Sources, is_a_models_name, usual_name
from budgets.pricing.unit_prices import STANDARD_TIERS, Quote
from budgets.rules import renames
from budgets.rules.amounts import MAX_DOLLARS, ONE, largest, show, to_amount
from budgets.rules.costs import Cost
from budgets.rules.errors import Invalid
from budgets.rules.names import MAX_NOTE
from budgets.rules.rates import Rate, dated_names, rate_text, undated

# A reservation covers the prices at both ends of this time. No listed price lasts for less.
LONGEST_CALL = timedelta(hours=2)
_NO_GUESS = Quote({})


class PricedPart(Struct):
    part: Usage
    # Whether it is the work of the model that was asked for, under whatever name.
    is_asked: bool
    # None if no prices were needed: the part is free, or a stated bill covers it.
    quote: Quote | None = None
    price: int = 0
    # Something for the row's note that does not make it an estimate.
    remark: str = ""


class PriceList(Struct, frozen=True):
    """The prices of one call."""

    rates: Mapping[str, Rate]
    # The provider's name in the ledger.
    provider: str
    at: datetime
    # The model that was asked for. The one that answers may go by another name.
    asked: str = ""
    # The provider's id in the price list, if that is not its name.
    listed_as: str = ""
    # The provider's address, which may be that of a dearer region.
    url: str = ""
    is_free: bool = False
    # The other models that the request allowed to answer.
    fallbacks: Sequence[str] = ()
    # What the provider calls models, and its factor on list prices. Empty means that it has none.
    renames: Sequence[str] = ()
    factor: str = ""
    # The work is in a batch, whatever tier its requests and answers name.
    is_batch: bool = False

    def read(self, response: object) -> list[Usage]:
        """The usage in this provider's response. All zeros tell nothing, and are refused."""
        parts = catalog.read(self._seller, response)
        if usage.is_empty(parts):
            raise Invalid("counts nothing, so it cannot be priced")
        if self.renames:
            return [replace(part, model=self._usual_name(part.model)) for part in parts]
        return parts

    def cost(self, parts: Sequence[Usage], *, at_worst: bool = False) -> Cost:
        """The whole call. `at_worst` is for a reservation: the most that these counts can cost."""
        return self._cost_of(self._priced(parts, at_worst))

    def costs(self, parts: Sequence[Usage]) -> list[Cost]:
        """A cost for each model, the main one first. They add up to `cost` exactly."""
        by_model: dict[str, list[PricedPart]] = {}
        for priced in self._priced(parts, at_worst=False):
            by_model.setdefault(undated(priced.part.model or self.asked), []).append(priced)
        return [self._cost_of(its_parts) for its_parts in by_model.values()]

    def asked_as(self, answered: str) -> str:
        """Of the models that were asked for, the one that has answered under this name."""
        named = self.asked, *self.fallbacks
        return next((name for name in named if self._sources.is_same(answered, name)), self.asked)

    def context_window(self, model: str) -> int | None:
        sources = self._sources
        rate, listed = sources.rate([model]), sources.listing(model)
        return (rate and rate.context_window) or (listed.context_window if listed else None)

    @property
    def _seller(self) -> str:
        return self.listed_as or self.provider

    @property
    def _sources(self) -> Sources:
        where = self.provider, self._seller, self.url
        factor = Decimal(self.factor) if self.factor else None
        return Sources(self.rates, *where, self.at, self.renames, factor)

    def _usual_name(self, answered: str) -> str:
        """An answer may name a deployment, which several models can be renamed to."""
        is_as_sent = answered == renames.at_provider(self.renames, self.asked)
        if is_as_sent and not is_a_models_name(self._seller, answered):
            return self.asked
        return usual_name(self._seller, self.renames, answered)

    def _priced(self, parts: Sequence[Usage], at_worst: bool) -> list[PricedPart]:
        if self.is_batch:
            parts = [replace(part, tier="batch") for part in parts]
        main = parts[0]
        first_choice = next((part.model for part in parts if not part.is_fallback), None)
        priced = [PricedPart(part, is_asked=part.model == first_choice) for part in parts]
        if self.is_free:
            return priced
        room = largest("usd")
        if main.bill is not None and not self._has_own_rate(main.model):
            priced[0].price = min(round(main.bill * Decimal(self.factor or 1)), room)
            return priced
        quote_for = self._dearest_quote if at_worst else self._quote
        for each in (each for each in priced if not each.part.is_unbilled):
            each.quote = quote_for(each.part, is_asked=each.is_asked)
            total = each.quote.total(each.part, at_worst=at_worst)
            each.price = min(to_amount(min(total, MAX_DOLLARS)), room)
            room -= each.price
        if main.bill is not None and main.bill > sum(each.price for each in priced):
            billed = show(main.bill, exact=True)
            priced[0].remark = f"Your rate was used, but the provider billed {billed}."
        return priced

    def _cost_of(self, priced: list[PricedPart]) -> Cost:
        price = input_tokens = output_tokens = cache_reads = cache_writes = 0
        quotes, guess, doubts = [], _NO_GUESS, list[str]()
        for each in priced:
            price += each.price
            input_tokens += each.part.input_tokens
            output_tokens += each.part.output_tokens
            cache_reads += each.part.count_of(CACHE_READS)
            cache_writes += each.part.count_of(CACHE_WRITES)
            if each.quote:
                quotes.append(each.quote)
                doubts += filter(None, (each.quote.note, each.part.note))
                guess = each.quote if each.quote.guessed_model and guess is _NO_GUESS else guess
        return Cost(
            price=price,
            units={"tokens": (input_tokens + output_tokens) * ONE},
            provider=self.provider,
            model=priced[0].part.model or self.asked,
            input_tokens=input_tokens,
            output_tokens=output_tokens,
            cache_read_tokens=cache_reads,
            cache_write_tokens=cache_writes,
            estimate=bool(doubts),
            note=" ".join(dict.fromkeys([priced[0].remark, *doubts])).strip()[:MAX_NOTE],
            guessed_model=guess.guessed_model,
            priced_as=guess.priced_as,
            usage=self._stored(priced, quotes) if doubts or self.rates else {},
        )

    def _stored(self, priced: list[PricedPart], quotes: list[Quote]) -> dict[str, Any]:
        """All that is needed to price these parts again, if a price was doubted or an owner's."""
        rates = dict.fromkeys(rate_text(quote.rate) for quote in quotes if quote.rate)
        is_doubted = any(quote.note for quote in quotes)
        if not (rates or is_doubted):
            return {}
        call: dict[str, Any] = {"asked": "", "listed_as": self.listed_as, "fallbacks": ()}
        # By itself, an advisor's part would be taken for an alias of the model that was asked for.
        if any(each.is_asked for each in priced):
            call |= {"asked": self.asked, "fallbacks": self.fallbacks}
        call["url"] = catalog.region_of(self.url)
        if self.renames or self.factor:
            call |= {"renames": self.renames, "factor": self.factor}
        fields = [asdict(each.part) for each in priced]
        stored = {"call": call, "parts": fields, "is_doubted": is_doubted}
        return stored | {"rate": " and ".join(rates)} if rates else stored

    def _quote(self, part: Usage, *, is_asked: bool) -> Quote:
        sources = self._sources
        if not is_asked:
            return sources.quote([part.model], part)
        if not self.fallbacks or sources.is_same(part.model, self.asked):
            return sources.quote([part.model, self.asked], part)
        if others := [name for name in self.fallbacks if sources.is_same(part.model, name)]:
            return sources.quote([part.model, others[0]], part)
        # The answer's name fits none of those asked for, so any of them may be its alias.
        quotes = [sources.quote([part.model, name], part) for name in (self.asked, *self.fallbacks)]
        dearest = max(quotes, key=lambda quote: quote.total(part))
        if all(quote.prices == dearest.prices for quote in quotes):
            return dearest
        note = f"{part.model} is none of the models asked for, so the dearest of them was charged."
        return replace(dearest, note=f"{note} {dearest.note}".strip())

    def _dearest_quote(self, part: Usage, *, is_asked: bool) -> Quote:
        """Of all the ways in which a call that starts now may be served."""
        ways = [part]
        if part.tier not in STANDARD_TIERS and not self.is_batch:
            # A provider need not grant the tier that was asked for.
            ways.append(replace(part, tier=""))
        # The answer may have a dated name with a rate of its own.
        names = dated_names(self.rates, part.model)
        # Or it may have the name that was sent, which can be another model's.
        sent = renames.at_provider(self.renames, part.model)
        if sent != part.model and is_a_models_name(self._seller, sent):
            names.append(sent)
        ways += [replace(way, model=name) for way in ways for name in names]
        rates = (self._sources.rate([name]) for name in (part.model, self.asked, *names))
        if self.rates and any(rate and rate.long_above for rate in rates):
            # The prompt may turn out short, and a rate can make that the dearer.
            ways += [replace(way, counts=_one_of_each(way), longest_prompt=0) for way in ways]
        lists = self, replace(self, at=self.at + LONGEST_CALL)
        quotes = [prices._quote(way, is_asked=is_asked) for prices in lists for way in ways]
        distinct = [each for place, each in enumerate(quotes) if quotes.index(each) == place]
        if len(distinct) == 1:
            return distinct[0]
        return max(distinct, key=lambda quote: quote.total(part, at_worst=True))

    def _has_own_rate(self, model: str) -> bool:
        """Whether an owner's rate is for the very model that answered, and not for an alias."""
        sources = self._sources
        names = [model, self.asked] if sources.is_same(model, self.asked) else [model]
        return sources.rate(names) is not None


def _one_of_each(part: Usage) -> dict[str, int]:
    return {kind: 1 for kind, count in part.counts.items() if count}
