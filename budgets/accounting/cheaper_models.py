"""Which cheaper model may stand in for the one that some work asks for."""

from msgspec.structs import replace

from budgets.accounting.balances import Need, balances_at, can_stand_in, weigh
from budgets.models import Key
from budgets.pricing import catalog
from budgets.pricing.prices import PriceList
from budgets.pricing.usage import Usage
from budgets.providers import access
from budgets.rules import cheaper
from budgets.rules.models import MODEL, model_name
from budgets.store.transaction import Transaction

# Two models are compared on a call of this size.
_SAMPLE = {"input": 10_000, "output": 1000}


def named_for(tx: Transaction, key: Key, provider: str, model: str) -> str:
    """Empty if there is none that the key may use. A wide pattern never makes a call dearer."""
    other = cheaper.find(tx.config.cheaper, model)
    if not (other and access.allows_model(key.allowed_models, other)):
        return ""
    prices = tx.rules.price_list(provider, tx.now)
    return other if sample_price(prices, other) <= sample_price(prices, model) else ""


def sample_price(prices: PriceList, model: str) -> int:
    return prices.cost([Usage(model, dict(_SAMPLE))]).price


def in_use(tx: Transaction, key: Key, work: Need, model: str = "") -> list[str]:
    """Where the calls of some work go now: those for one model, or else for any."""
    found = []
    for asked in [model_name(model)] if model else tx.config.cheaper:
        if model:
            other = named_for(tx, key, catalog.maker_of(asked), asked)
        else:
            other = tx.config.cheaper[asked]
        if other and access.allows_model(key.allowed_models, other):
            need, instead = (_on(work, each) for each in (asked, other))
            balances = weigh(tx, balances_at(tx, need), need)
            if any(balance.wants_cheaper for balance in balances) and can_stand_in(
                tx, need, balances, instead, weigh(tx, balances_at(tx, instead), instead)
            ):
                found.append(other)
    return sorted(set(found))


def _on(work: Need, model: str) -> Need:
    return replace(work, labels=work.labels | {MODEL: model_name(model)})
