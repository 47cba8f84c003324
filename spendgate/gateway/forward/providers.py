"""Which provider an address leads to.

/via/NAME leads to the provider that an owner added under that name. /openai and /anthropic, the
two sides, lead to the provider that the environment sets, else to the one added under that name.
"""

from functools import cache
from typing import NamedTuple

from django.conf import settings
from yarl import URL

from budgets.models import Key, Provider
from budgets.pricing import catalog
from budgets.providers import access, encryption
from budgets.providers.access import SIDES
from budgets.rules.errors import Rejected
from budgets.store import config_cache
from budgets.store.transaction import Transaction
from spendgate.gateway.apis import APIS
from spendgate.gateway.apis.base import Api
from spendgate.http import auth


class Address(NamedTuple):
    name: str
    is_side: bool
    # What follows the name, such as "v1/messages".
    path: str = ""

    @property
    def prefix(self) -> str:
        return f"/{self.name}" if self.is_side else f"/via/{self.name}"


class Served(NamedTuple):
    """A provider, and the shortest address that leads to it."""

    provider: Provider
    prefix: str


def address_of(path: str) -> Address:
    first, _, rest = path.removeprefix("/").partition("/")
    if first in SIDES:
        return Address(first, is_side=True, path=rest)
    name, _, rest = rest.partition("/")
    return Address(name, is_side=False, path=rest)


@cache
def from_environment() -> dict[str, Provider]:
    """The sides that have a key, as providers that are never saved. It may load the price list."""
    sides = {
        "openai": (settings.SPENDGATE_OPENAI_URL, settings.SPENDGATE_OPENAI_KEY),
        "anthropic": (settings.SPENDGATE_ANTHROPIC_URL, settings.SPENDGATE_ANTHROPIC_KEY),
    }
    providers = {}
    for side, (typed_url, key) in sides.items():
        if key:
            url = str(URL(typed_url)).rstrip("/")
            providers[side] = Provider(
                name=side,
                api=side,
                url=url,
                prices=catalog.provider_at(typed_url) or side,
                encrypted_key=encryption.encrypt(key, url),
            )
    return providers


def served(tx: Transaction) -> list[Served]:
    """Every provider, those at a side's address first."""
    found = [Served(provider, f"/{side}") for side, provider in from_environment().items()]
    for provider in tx.rules.providers.values():
        is_side = _can_be_side(provider) and provider.name not in from_environment()
        found.append(Served(provider, Address(provider.name, is_side).prefix))
    return sorted(found, key=lambda each: each.prefix.startswith("/via/"))


def usable(tx: Transaction, key: Key) -> list[Served]:
    """Those that the key may call, and that need no credential of the caller's own."""
    allowed = (each for each in served(tx) if access.allows_provider(key, each.provider.name))
    return [each for each in allowed if each.provider.encrypted_key or each.provider.is_free]


def by_name(tx: Transaction) -> dict[str, Provider]:
    """A side's name stands for the one that the environment sets, unless an owner has added one."""
    return {**from_environment(), **tx.rules.providers}


async def find_with_key(address: Address, token: str) -> tuple[Key, Provider | None]:
    """The caller's key, and the provider of the address's name. `check` says if it may be used."""
    if address.is_side and address.name in from_environment():
        return await auth.key_for(token), from_environment()[address.name]

    def read(tx: Transaction) -> Provider | None:
        # Otherwise the first admission would load the price list under the lock.
        catalog.providers()
        return tx.rules.providers.get(address.name)

    # Another process may have changed it, which this one's cache does not know until it reads.
    return await auth.key_and_read(token, read)


def check(address: Address, key: Key, provider: Provider | None) -> Provider:
    access.check_provider(key, address.name)
    if provider and (not address.is_side or _can_be_side(provider)):
        return provider
    if address.is_side:
        raise Rejected(
            "not_found",
            f"The {address.name} gateway is off. An owner must add a provider named "
            f'"{address.name}" under Settings, Providers, or set '
            f"SPENDGATE_{address.name.upper()}_KEY on the server.",
        )
    raise Rejected(
        "not_found",
        f'There is no provider named "{address.name[:100]}". '
        "An owner can add one under Settings, Providers.",
    )


async def fallbacks_of(provider: Provider, key: Key) -> list[Provider]:
    """Those that the key may call, of its fallback, that one's fallback and so on."""
    if not provider.fallback:
        return []
    known = await auth.read_as_key(key, by_name)
    chain = [provider]
    while (after := known.get(chain[-1].fallback)) and after not in chain:
        chain.append(after)
    return [p for p in chain[1:] if p.api == provider.api and access.allows_provider(key, p.name)]


def api_for_errors(address: Address, method: str) -> Api:
    """The shape that the caller expects, even where its key or its provider is unknown."""
    if address.is_side:
        return APIS[address.name]
    if provider := config_cache.latest().providers.get(address.name):
        return APIS[provider.api]
    fitting = (api for api in APIS.values() if api.find(method, address.path))
    return next(fitting, APIS["openai"])


def _can_be_side(provider: Provider) -> bool:
    return provider.name in SIDES and provider.api == provider.name
