"""What usage costs: at an owner's rate, else at the list price, else at a high fallback."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from datetime import datetime
from decimal import Decimal
from typing import TYPE_CHECKING

from budgets.pricing import catalog
from budgets.pricing.catalog import Prices
from budgets.pricing.usage import INPUTS, OUTPUTS, Usage
from budgets.rules.amounts import MAX_DOLLARS, ONE, to_amount
from budgets.rules.costs import Cost
from budgets.rules.names import MAX_NOTE
from budgets.rules.rates import Rate

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo

FALLBACK = Rate(input=30, output=180, cache_write="37.5", cache_write_1h=60, priority=2)
FEES = {
    "web_searches": Decimal("0.01"),
    "storage_searches": Decimal("0.0025"),
    "container_gb": Decimal("0.03"),
}
UNLISTED_AUDIO = {"input_audio": Decimal("40e-6"), "output_audio": Decimal("80e-6")}
REGIONAL = Decimal("1.1")
STANDARD_TIERS = ("", "auto", "default", "standard", "scale", "on_demand")

_DATE = re.compile(r"[-@]20\d\d-?\d\d-?\d\d$")


@dataclass(frozen=True, slots=True)
class PriceList:
    """The prices of one call."""

    rates: Mapping[str, Rate]
    provider: str
    at: datetime
    # The model that was asked for. The one that answers may go by another name.
    asked: str = ""

    def cost(self, parts: Sequence[Usage], *, at_worst: bool = False) -> Cost:
        """`at_worst` is for a reservation, where a cache write may turn out to be plain input."""
        total, notes, guessed = Decimal(0), [], ""
        for part in parts:
            names = [part.model, self.asked] if part.model == parts[0].model else [part.model]
            names = [name for name in names if name]
            if found := self._prices(names, part):
                prices, note = found
            else:
                prices, note = _fallback(names, part)
                guessed = guessed or (names[0] if names else "")
            total += _sum(part, prices, at_worst)
            notes += [note, part.note]
        note = " ".join(filter(None, dict.fromkeys(notes)))[:MAX_NOTE]
        input_tokens = sum(part.input_tokens for part in parts)
        output_tokens = sum(part.output_tokens for part in parts)
        return Cost(
            price=to_amount(min(total, MAX_DOLLARS)),
            units={"tokens": (input_tokens + output_tokens) * ONE},
            provider=self.provider,
            model=parts[0].model or self.asked,
            input_tokens=input_tokens,
            output_tokens=output_tokens,
            estimate=bool(note),
            note=note,
            cache_read_tokens=_counted(parts, "cache_read"),
            cache_write_tokens=_counted(parts, "cache_write", "cache_write_1h"),
            guessed_model=guessed,
            usage={"asked": self.asked, "parts": list(map(asdict, parts))} if guessed else {},
        )

    def context_window(self, model: str) -> int | None:
        rate, listed = self._rate([model]), catalog.find(self.provider, model)
        return (rate and rate.context_window) or (listed.context_window if listed else None)

    def _rate(self, names: list[str]) -> Rate | None:
        if not self.rates:
            return None
        candidates = (name for given in names for name in (given, _DATE.sub("", given)))
        return next((self.rates[name] for name in candidates if name in self.rates), None)

    def _prices(self, names: list[str], part: Usage) -> tuple[Prices, str] | None:
        """The prices, and why they are only an estimate. None if no price is known."""
        if rate := self._rate(names):
            return _at_rate(rate, part), ""
        for name in names:
            if found := self._listed(catalog.find(self.provider, name), part):
                return found
        for name in names:
            maker = catalog.maker_of(name)
            if found := self._listed(catalog.find(maker, name), part):
                return found[0], f"{self.provider} lists no {name}, so {maker}'s price was used."
        return None

    def _listed(self, model: "ModelInfo | None", part: Usage) -> tuple[Prices, str] | None:
        if model is None:
            return None
        prices, note = catalog.prices(model, "", part.input_tokens, self.at), ""
        if "input" not in prices:
            return None
        if part.tier not in STANDARD_TIERS:
            standard, prices = prices, catalog.prices(model, part.tier, part.input_tokens, self.at)
            if prices == standard:
                note = f"The {part.tier} tier of {model.id} has no listed price."
                prices = prices if part.tier == "flex" else _scaled(prices, Decimal(2))
        for kind, price in UNLISTED_AUDIO.items():
            if part.counts.get(kind) and kind not in prices:
                prices[kind], note = price, f"Audio on {model.id} has no listed price."
        prices.setdefault("cache_write_1h", prices["input"] * 2)
        prices.setdefault("output", prices.get("output_image", prices["input"]))
        return prices, note


def _fallback(names: list[str], part: Usage) -> tuple[Prices, str]:
    model = names[0] if names else "an unnamed model"
    note = f"No price is known for {model}, so a high fallback rate was used. Set its rates."
    return _at_rate(FALLBACK, part) | UNLISTED_AUDIO, note


def _counted(parts: Sequence[Usage], *kinds: str) -> int:
    return sum(part.counts.get(kind, 0) for part in parts for kind in kinds)


def _at_rate(rate: Rate, part: Usage) -> Prices:
    prices = {
        kind: price
        for kind in ("input", "output", "cache_read", "cache_write", "cache_write_1h")
        if (price := getattr(rate, kind)) is not None
    }
    if rate.long_above and part.input_tokens > rate.long_above:
        if rate.long_input is not None:
            prices = _scaled(prices, rate.long_input / rate.input) if rate.input else prices
            prices["input"] = rate.long_input
        prices["output"] = rate.output if rate.long_output is None else rate.long_output
    factor = rate.flex if part.tier == "flex" else rate.priority
    if factor is None or part.tier in STANDARD_TIERS:
        factor = Decimal(1)
    searches = {} if rate.web_search is None else {"web_searches": rate.web_search}
    return _scaled(prices, factor.scaleb(-6)) | searches


def _scaled(prices: Prices, factor: Decimal) -> Prices:
    """Factors are on tokens, not on fees."""
    tokens = INPUTS + OUTPUTS
    return {kind: price * factor if kind in tokens else price for kind, price in prices.items()}


def _sum(part: Usage, prices: Prices, at_worst: bool) -> Decimal:
    if part.regional:
        prices = _scaled(prices, REGIONAL)
    total = prices.get("requests", Decimal(0))
    for kind, count in part.counts.items():
        if count:
            plain = FEES.get(kind) or prices["input" if kind in INPUTS else "output"]
            price = prices.get(kind, plain)
            total += count * (max(price, plain) if at_worst and kind not in FEES else price)
    return total
