"""Where one model's prices come from: a rate, the list, its maker, its family or the fallback."""

import re
from bisect import bisect_left
from collections.abc import Hashable, Mapping, Sequence
from datetime import datetime
from decimal import Decimal
from functools import lru_cache
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from budgets.pricing import catalog, families, price_data, rate_prices, unit_prices
from budgets.pricing.counts import Usage
from budgets.pricing.price_data import CACHED_NAMES
from budgets.pricing.unit_prices import REGIONAL, Quote
from budgets.rules import renames
from budgets.rules.models import model_name
from budgets.rules.rates import Rate, find_rate, undated

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo

FREE = Rate(input=0, output=0)
BEDROCK = "aws"
GOVCLOUD = Decimal("1.2")
# From this version on, Claude costs more in one of Vertex's regions than at its global address.
FIRST_REGIONAL_CLAUDE = (4, 5)
# From this version on, a workspace at Anthropic can keep Claude to the US, which costs more.
FIRST_CLAUDE_WITH_GEO = (4, 6)
# OpenAI's regional addresses cost more for models from GPT-5.4 on. These came before it.
_OLDER_THAN_REGIONAL_PRICES = re.compile(
    r"(ft:|chat)?gpt-([34]|5(\.[1-3])?(-|$)|image-(1|latest)|audio|oss|realtime(-mini)?$)"
    r"|o[134]|text-|tts-|whisper-|codex-|computer-use|babbage|davinci"
)


class Sources(Struct, frozen=True):
    """For one provider at one moment. The fields are explained on `PriceList`."""

    rates: Mapping[str, Rate]
    provider: str
    # The provider's id in the price list.
    seller: str
    url: str
    at: datetime
    renames: Sequence[str] = ()
    factor: Decimal | None = None

    def quote(self, names: list[str], part: Usage) -> Quote:
        """Every call is priced several times, so parts that are alike share one quote."""
        names = _telling_names(self._with_bedrock_id(names))
        rate, quotes = self.rate(names), price_data.current().quotes
        # No listed price changes within a minute.
        where = self.seller, self.url, self.factor, self.at.timestamp() // 60
        key = *where, rate, _what_is_priced(part, rate), *names
        if (quote := quotes.get(key)) is None:
            if len(quotes) >= CACHED_NAMES:
                quotes.clear()
            quote = quotes[key] = self._find_quote(names, rate, part)
        return quote

    def _find_quote(self, names: list[str], rate: Rate | None, part: Usage) -> Quote:
        """From the first source that knows the model by one of its names."""
        if rate:
            return replace(self._at_rate(rate, names, part), rate=rate)
        if names and self.seller == "openrouter" and names[0].endswith(":free"):
            return rate_prices.at_rate(FREE, part)
        if self.factor is None:
            return self._from_list(names, part)
        quote = self._from_list([self._in_no_region(name) for name in names], part)
        return replace(quote, prices={kind: p * self.factor for kind, p in quote.prices.items()})

    def _from_list(self, names: list[str], part: Usage) -> Quote:
        for source in (self._listed, self._listed_by_maker, self._listed_family):
            for name in names:
                if quote := source(name, part):
                    return quote
        model = names[0] if names else ""
        note = _guess_note(model or "an unnamed model", "a high fallback rate")
        return replace(rate_prices.at_fallback(part), note=note, guessed_model=model)

    def rate(self, names: list[str]) -> Rate | None:
        # Bedrock answers under a model's plain name, so a rate for that covers all of its ids.
        plain = [families.as_its_maker_names_it(n) for n in names if families.is_bedrock_id(n)]
        return find_rate(self.rates, self.provider, names + plain)

    def listing(self, name: str) -> "ModelInfo | None":
        # An address that the list does not know is taken for Anthropic's, but Anthropic itself
        # takes no id of Bedrock's.
        is_passed_on = self.seller == "anthropic" and families.is_bedrock_id(name)
        return catalog.find(BEDROCK if is_passed_on else self.seller, name)

    def is_same(self, answered: str, named: str) -> bool:
        """Whether the model that answered is the one that a request named."""
        if not answered or _plain(answered) == _plain(named):
            return True
        listed = self.listing(answered)
        return listed is not None and listed is self.listing(named)

    def _with_bedrock_id(self, names: list[str]) -> list[str]:
        """The last name was asked for. If it was sent as one of Bedrock's ids, that id counts."""
        sent = renames.at_provider(self.renames, names[-1])
        return [names[0], sent] if sent != names[-1] and families.is_bedrock_id(sent) else names

    def _in_no_region(self, name: str) -> str:
        if not families.is_bedrock_id(name):
            return name
        anywhere = families.as_global_id(name)
        # An older model has no global id, and costs the same in every region.
        return name if self.listing(name) and not self.listing(anywhere) else anywhere

    def _at_rate(self, rate: Rate, names: list[str], part: Usage) -> Quote:
        for name in names:
            if listed := self.listing(name):
                return rate_prices.with_listed_ratios(rate, part, listed, self.at)
        alone = rate_prices.at_rate(rate, part)
        for seller, plain in (stand_in for name in names for stand_in in self._stand_ins(name)):
            if listed := catalog.find(seller, plain):
                quote = rate_prices.with_listed_ratios(rate, part, listed, self.at)
                if quote.total(part) == alone.total(part):
                    return quote
                note = f"Prices that your rate leaves out follow {seller}'s for {plain}."
                return replace(quote, note=f"{note} {quote.note}".strip())
        return alone

    def _listed(self, name: str, part: Usage) -> Quote | None:
        return self._list_price(self.listing(name), part)

    def _listed_by_maker(self, name: str, part: Usage) -> Quote | None:
        for seller, plain in self._stand_ins(name):
            if quote := self._list_price(catalog.find(seller, plain), part):
                whose = f"{seller}'s price" + (f" for {plain}" if plain != name else "")
                note = f"{self.seller} lists no {name}, so {whose} was used."
                return Quote(_in_region_of(name, seller, quote).prices, note)
        return None

    def _listed_family(self, name: str, part: Usage) -> Quote | None:
        for seller, plain in self._stand_ins(name):
            newest = catalog.newest_of_family(seller, plain)
            if newest and (quote := self._list_price(newest, part)):
                prices = _in_region_of(name, seller, quote).prices
                note = _guess_note(name, f"the price of {newest.id}")
                return Quote(prices, note, guessed_model=name, priced_as=newest.id)
        return None

    def _stand_ins(self, name: str) -> list[tuple[str, str]]:
        """Where else to look for a model, as a provider in the list and the model's name there."""
        plain = families.as_its_maker_names_it(name)
        maker = catalog.maker_of(plain)
        seller = BEDROCK if families.is_bedrock_id(name) else self.seller
        return [(seller, families.unrouted(name)), (maker, name), (maker, plain)]

    def _list_price(self, model: "ModelInfo | None", part: Usage) -> Quote | None:
        quote = unit_prices.at_list_price(model, part, self.at)
        if quote and model and self.factor is None and self._is_dearer_here(model.id):
            return quote.scaled(REGIONAL)
        return quote

    def _is_dearer_here(self, model: str) -> bool:
        """Whether the provider's address is that of a region where the model costs more."""
        if catalog.OPENAI_REGION.match(self.url):
            return not _OLDER_THAN_REGIONAL_PRICES.match(model)
        return (
            model.startswith("claude-")
            and catalog.vertex_location(self.url) not in ("", "global")
            and families.parse(model).version >= FIRST_REGIONAL_CLAUDE
        )


def _what_is_priced(part: Usage, rate: Rate | None) -> Hashable:
    """All that a quote depends on in a part."""
    length = part.prompt_tokens
    step = bisect_left(price_data.current().steps, length)
    is_long = bool(rate and rate.long_above and length > rate.long_above)
    kinds = *part.counts, *map(bool, part.counts.values()), bool(part.reasoning_tokens)
    return part.model, part.tier, step, is_long, kinds


def usual_name(seller: str, rules: Sequence[str], model: str) -> str:
    """The model behind a name that a provider has for it, unless that is a model's own name."""
    usual = renames.usual(rules, model)
    return model if usual == model or is_a_models_name(seller, model) else usual


@lru_cache(maxsize=CACHED_NAMES)
def account_chooses_region(seller: str, model: str) -> bool:
    """Whether a request that names no region may be served in a dearer one."""
    if seller != "anthropic" or not model.startswith("claude-"):
        return False
    version = families.parse(model).version
    # A name that shows no version may be that of any model.
    return version <= (0,) or version >= FIRST_CLAUDE_WITH_GEO


def is_a_models_name(seller: str, name: str) -> bool:
    """The list finds a model by the start of a name too, but gpt-5-for-sales is a deployment's."""
    plain = model_name(name)
    found = catalog.find(seller, name), catalog.find(catalog.maker_of(plain), plain)
    return any(each and model_name(each.id) == plain for each in found)


def _telling_names(names: list[str]) -> list[str]:
    """Bedrock's id says where a model runs, and so what it costs. Its answer leaves that out."""
    names = [name for name in names if name]
    if len(names) > 1 and families.is_bedrock_id(names[1]) and not families.is_bedrock_id(names[0]):
        return names[1:] if _plain(names[0]) == _plain(names[1]) else names
    return names


def _in_region_of(name: str, seller: str, quote: Quote) -> Quote:
    """A maker's price is that of Bedrock's global id, and its regions cost more."""
    region = families.bedrock_region(name)
    if not region or seller == BEDROCK:
        return quote
    return quote.scaled(GOVCLOUD if region == "us-gov" else REGIONAL)


def _plain(name: str) -> str:
    return undated(families.as_its_maker_names_it(name))


def _guess_note(model: str, stand_in: str) -> str:
    return (
        f"No price is known for {model}, so {stand_in} was used. "
        "An owner can update the price list, or set its rate, under Settings, Model rates."
    )
