"""The providers behind the gateway, and what crosses between them and a caller."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from urllib.parse import quote

import aiohttp
from django.conf import settings
from starlette.requests import Request
from yarl import URL

from budgets.pricing import catalog
from spendgate.gateway.dialects import DIALECTS
from spendgate.gateway.dialects.base import Dialect

Headers = list[tuple[bytes, bytes]]

CONNECT_SECONDS = 10
# Under the 5 s at which many servers close one: a call lost in that race would be charged.
IDLE_SECONDS = 4
# A shorter key is a local server's placeholder, and blanking it would garble other words.
SHORTEST_SECRET = 8

_ONE_HOP = {
    *(b"connection", b"keep-alive", b"te", b"trailer", b"transfer-encoding", b"upgrade"),
    *(b"content-length", b"content-encoding"),
}
_NOT_SENT = _ONE_HOP | {
    *(b"host", b"expect", b"accept-encoding", b"content-type", b"forwarded", b"x-real-ip"),
    *(b"authorization", b"x-api-key", b"api-key", b"cookie"),
    # Some servers let these choose another route than the one that was metered.
    *(b"x-http-method", b"x-http-method-override", b"x-method-override"),
    *(b"x-original-url", b"x-rewrite-url"),
}
# The dashboard shares this origin, so a provider sets nothing on it.
_NOT_RETURNED = _ONE_HOP | {b"date", b"set-cookie", b"alt-svc", b"strict-transport-security"}
_OUR_PREFIXES = (b"x-spendgate-", b"x-forwarded-", b"proxy-")


@dataclass(frozen=True, repr=False)
class Upstream:
    dialect: Dialect
    # Whose prices it charges.
    provider: str
    # The base address, as the API's official SDK takes it.
    url: str
    key: str
    session: aiohttp.ClientSession

    async def open(
        self, request: Request, path: str, token: str, body: bytes | None
    ) -> aiohttp.ClientResponse:
        """`path` has matched one of the dialect's routes."""
        query = quote(request.scope["query_string"], safe="%&=+[]:,/@")
        url = URL(f"{self.url}/{path}{'?' * bool(query)}{query}", encoded=True)
        secret = token.encode()
        headers = [
            (name.decode(), value.decode(errors="replace"))
            for name, value in request.headers.raw
            if not (name in _NOT_SENT or name.startswith(_OUR_PREFIXES) or secret in value)
        ]
        came_in = "x-api-key" if request.headers.get("x-api-key") == token else "authorization"
        headers.append(self.dialect.key_header(self.key, came_in))
        headers.append(("accept-encoding", "identity"))
        if body is not None:
            headers.append(("content-type", "application/json"))
        return await self.session.request(
            request.method, url, headers=headers, data=body, allow_redirects=False
        )

    def headers_of(self, response: aiohttp.ClientResponse) -> Headers:
        return [
            (lower, self.without_key(value))
            for name, value in response.raw_headers
            if not ((lower := name.lower()) in _NOT_RETURNED or lower.startswith(_OUR_PREFIXES))
        ]

    def without_key(self, text: bytes) -> bytes:
        is_secret = len(self.key) >= SHORTEST_SECRET
        return text.replace(self.key.encode(), b"[provider key]") if is_secret else text


@asynccontextmanager
async def connected() -> AsyncIterator[dict[str, Upstream]]:
    """The sides that have a key."""
    sides = {
        "openai": (settings.SPENDGATE_OPENAI_URL, settings.SPENDGATE_OPENAI_KEY),
        "anthropic": (settings.SPENDGATE_ANTHROPIC_URL, settings.SPENDGATE_ANTHROPIC_KEY),
    }
    async with aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=IDLE_SECONDS),
        timeout=aiohttp.ClientTimeout(total=None, connect=CONNECT_SECONDS),
        cookie_jar=aiohttp.DummyCookieJar(),
    ) as session:
        upstreams = {}
        for side, (url, key) in sides.items():
            if key:
                provider = await asyncio.to_thread(catalog.provider_at, url) or side
                upstreams[side] = Upstream(
                    DIALECTS[side], provider, str(URL(url)).rstrip("/"), key, session
                )
        yield upstreams
