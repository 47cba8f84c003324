"""The provider of one call, and what crosses between it and the caller."""

from collections.abc import AsyncIterable, Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache, partial
from operator import methodcaller
from urllib.parse import quote

from msgspec.structs import replace

from budgets.models import Provider
from budgets.pricing import catalog, sources
from budgets.pricing.prices import PriceList
from budgets.providers import registry
from budgets.rules import renames
from budgets.rules.amounts import DOLLAR_UNITS
from budgets.rules.costs import Cost
from budgets.rules.errors import Rejected
from budgets.rules.rates import Rate
from budgets.store.transaction import Transaction
from spendgate.gateway.apis import APIS
from spendgate.gateway.apis.base import Api, Edit
from spendgate.gateway.forward import clouds
from spendgate.gateway.forward.connections import Connections
from spendgate.gateway.forward.credentials import Credential
from spendgate.gateway.forward.outgoing import JSON, Outgoing
from spendgate.gateway.forward.wire import Answer, Headers
from spendgate.gateway.read import bodies
from spendgate.gateway.read.agent_key import PROVIDERS_HEADERS
from spendgate.gateway.read.caller import Caller

# A shorter key is a local server's placeholder, and blanking it would garble other words.
SHORTEST_SECRET = 8

_ONE_HOP = {
    *(b"connection", b"keep-alive", b"te", b"trailer", b"transfer-encoding", b"upgrade"),
    *(b"content-length", b"content-encoding"),
}
_NOT_SENT = _ONE_HOP | {
    *(b"host", b"expect", b"accept-encoding", b"content-type", b"forwarded", b"x-real-ip"),
    *(b"cookie", *map(str.encode, PROVIDERS_HEADERS)),
    # Some servers let these choose another route than the one that was metered.
    *(b"x-http-method", b"x-http-method-override", b"x-method-override"),
    *(b"x-original-url", b"x-rewrite-url"),
}
# The dashboard shares this origin, so a provider sets nothing on it.
_NOT_RETURNED = _ONE_HOP | {b"date", b"set-cookie", b"alt-svc", b"strict-transport-security"}
_OUR_PREFIXES = (b"x-spendgate-", b"x-forwarded-", b"proxy-")
_seller_at = lru_cache(maxsize=256)(catalog.provider_at)


@dataclass(frozen=True, repr=False)
class Upstream:
    config: Provider
    # None for a free provider that has no key.
    credential: Credential | None
    connections: Connections

    @property
    def api(self) -> Api:
        return APIS[self.config.api]

    @property
    def provider(self) -> str:
        return self.config.ledger_name

    @property
    def is_at_seller(self) -> bool:
        """Whether its address is that of the seller whose prices it has, and not a relay's."""
        return _seller_at(self.config.url) == self.config.prices

    @property
    def is_subscription(self) -> bool:
        return bool(self.credential and self.credential.is_subscription)

    @property
    def free_of(self) -> tuple[str, ...]:
        """The units that the call cannot spend, so that a spent budget in them need not stop it."""
        if self.config.is_free:
            return DOLLAR_UNITS
        return ("usd",) if self.is_subscription else ()

    def price_list(
        self, rates: Mapping[str, Rate], at: datetime, asked: str = "", others: Sequence[str] = ()
    ) -> PriceList:
        return PriceList(rates, self.provider, at, asked, fallbacks=others, **self.config.pricing)

    def usual_name(self, model: str) -> str:
        return sources.usual_name(self.config.prices, self.config.renames, model)

    def billed(self, cost: Cost) -> Cost:
        """On a subscription, the list price counts in `usd_list`, and nothing in `usd`."""
        if not (self.credential and self.credential.is_callers_own):
            return cost
        return replace(cost, subscription=self.is_subscription, is_callers_own=True)

    def check_unchanged(self, tx: Transaction) -> None:
        """A call can wait long for its turn. It must not go out on what an owner has withdrawn."""
        if self.config.is_from_environment:
            return
        current = tx.rules.providers.get(self.config.name)
        fields = (*registry.SETTINGS, "encrypted_key")
        if not current or any(getattr(current, f) != getattr(self.config, f) for f in fields):
            message = f'Provider "{self.config.name}" changed while the call waited. Send it again.'
            raise Rejected("unavailable", message)

    async def open(self, request: Outgoing) -> Answer:
        await self.prepare(request)
        return await self.send(request)

    async def prepare(self, request: Outgoing, edits: Sequence[Edit] = ()) -> None:
        """Make a request in the API's own form into just what this provider is to get."""

        def rewrite(_: bytes) -> None:
            for edit in edits:
                edit(request.edit())
            if rules := self.config.renames:
                self.api.rename(request, partial(renames.at_provider, rules))
            cloud.adapt(request)
            request.finish()

        cloud = clouds.of(self.config)
        if edits or self.config.renames or cloud.adapts:
            await bodies.off_the_loop_if_large(rewrite, request.body or b"", bodies.LARGE_TO_EDIT)
        request.headers = [h for h in request.headers if not h[0].startswith(cloud.tier_headers)]
        request.headers.append(("accept-encoding", "identity"))
        if self.credential:
            request.headers += await self.credential.headers()
        if request.body is not None:
            request.headers.append(("content-type", request.content_type))

    async def send(self, request: Outgoing, parts: AsyncIterable[bytes] | None = None) -> Answer:
        """For a request that is prepared. `parts` is a body that is too large to hold."""
        path = f"{request.path}?{request.query}" if request.query else request.path
        response = await self.connections.request(
            request.method, self.config.url, path, request.headers, parts or request.body
        )
        if response.status == 401 and self.credential:
            self.credential.note_refusal()
        return response

    def headers_of(self, response: Answer) -> Headers:
        without_key = self.without_key
        return [
            (name, without_key(value))
            for name, value in response.headers
            if not (name in _NOT_RETURNED or name.startswith(_OUR_PREFIXES))
        ]

    @property
    def without_key(self) -> Callable[[bytes], bytes]:
        """Blanks the key in a text. A stream gets it once, and calls it for each event."""
        if self.credential and len(self.credential.secret) >= SHORTEST_SECRET:
            return methodcaller("replace", self.credential.secret.encode(), b"[provider key]")
        return bytes

    def without_key_in_parts(self) -> Callable[[bytes], bytes]:
        """For a body that may be cut anywhere. The end of a part that could be the start of the
        key waits for the next part. An empty part ends the body."""
        key, held = self.credential.secret.encode() if self.credential else b"", b""

        def blank(part: bytes) -> bytes:
            nonlocal held
            text = self.without_key(held + part)
            starts = range(max(len(text) - len(key) + 1, 0), len(text)) if part else ()
            end = next((at for at in starts if key.startswith(text[at:])), len(text))
            held = text[end:]
            return text[:end]

        return blank


def passed_on(caller: Caller, path: str, body: bytes | None, content_type: str = JSON) -> Outgoing:
    """A caller's request. `path` has matched one of the API's routes."""
    query = quote(caller.request.scope["query_string"], safe="%&=+[]:,/@")
    return Outgoing(caller.request.method, path, headers_from(caller), body, content_type, query)


def headers_from(caller: Caller) -> list[tuple[str, str]]:
    secret = caller.token.encode()
    return [
        (name.decode(), value.decode(errors="replace"))
        for name, value in caller.request.headers.raw
        if not (name in _NOT_SENT or name.startswith(_OUR_PREFIXES) or secret in value)
    ]
