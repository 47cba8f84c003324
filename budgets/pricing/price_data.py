"""The price list that this process uses: the one that comes with genai-prices, or an update."""

from collections.abc import Callable, Hashable
from datetime import UTC, datetime
from functools import cache, cached_property, lru_cache
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING

from budgets.pricing import families

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo, ModelPrice, Provider

    from budgets.pricing.unit_prices import Quote

# Callers choose the names that are looked up, so every cache has a bound.
CACHED_NAMES = 1024


class PriceData:
    """One edition of the list. Its caches go with it, so an update is never hidden by them."""

    def __init__(self, load: "Callable[[], list[Provider]]", digest: str = "") -> None:
        # That of the download. The bundled list has none.
        self.digest = digest
        self._load = load
        self.seller = lru_cache(CACHED_NAMES)(self._seller)
        self.maker_of = lru_cache(CACHED_NAMES)(self._maker_of)
        self.find = lru_cache(CACHED_NAMES)(self._find)
        self.newest_of_family = lru_cache(CACHED_NAMES)(self._newest_of_family)
        self._families = lru_cache(CACHED_NAMES)(self._newest_by_family)
        # By all that they depend on.
        self.quotes: dict[Hashable, Quote] = {}

    @cached_property
    def providers(self) -> "list[Provider]":
        return self._load()

    @cached_property
    def steps(self) -> list[int]:
        """The lengths of prompt beyond which any model has other prices, shortest first."""
        models = (model for provider in self.providers for model in provider.models)
        prices = (price for m in models for each in _all_prices(m) for price in vars(each).values())
        return sorted({step.start for price in prices for step in getattr(price, "tiers", ())})

    def _seller(self, name: str) -> "Provider | None":
        """By its id, or by another name that the list knows for it, such as "bedrock"."""
        name = name.lower().strip()
        by_id = (p for p in self.providers if p.id == name)
        by_alias = (
            p for p in self.providers if p.provider_match and p.provider_match.is_match(name)
        )
        return next(by_id, None) or next(by_alias, None)

    def _maker_of(self, model: str) -> str:
        makers = (p.id for p in self.providers if p.model_match and p.model_match.is_match(model))
        return next(makers, "")

    def _find(self, provider: str, model: str) -> "ModelInfo | None":
        seller = self.seller(provider)
        return seller.find_model(model, all_providers=self.providers) if seller and model else None

    def _newest_of_family(self, provider: str, model: str) -> "ModelInfo | None":
        seller = self.seller(provider)
        family = families.parse(model).family
        return self._families(seller.id).get(family) if seller and family else None

    def _newest_by_family(self, provider_id: str) -> "dict[tuple[str, ...], ModelInfo]":
        models = [m for p in self.providers if p.id == provider_id for m in p.models]
        named = [(families.parse(model.id), model) for model in models]
        # The newest of a family comes last, and so is the one that stays.
        return {name.family: model for name, model in sorted(named, key=lambda pair: pair[0])}


def _all_prices(model: "ModelInfo") -> "list[ModelPrice]":
    """At any time, and in any tier."""
    variants = [each.prices for each in model.price_variants or ()]
    if isinstance(model.prices, list):
        return [*(each.prices for each in model.prices), *variants]
    return [model.prices, *variants]


def _bundled() -> "list[Provider]":
    from genai_prices.data import providers

    return providers


BUNDLED = PriceData(_bundled)
_current = BUNDLED


@cache
def library_version() -> str:
    return metadata.version("genai-prices")


def installed_at() -> datetime:
    """The bundled list has no date of its own, but it is at least this old."""
    file = metadata.distribution("genai-prices").locate_file("genai_prices/data.py")
    return datetime.fromtimestamp(Path(str(file)).stat().st_mtime, UTC)


def current() -> PriceData:
    return _current


def use(data: PriceData) -> None:
    global _current
    _current = data
