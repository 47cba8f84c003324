"""The metering gateway. Only the routes that a dialect names reach a provider."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from urllib.parse import unquote

from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from budgets.rules.errors import Invalid, Rejected
from spendgate.gateway import calls, credentials, errors, providers, turns, upstreams
from spendgate.gateway.dialects import DIALECTS
from spendgate.gateway.providers import Address
from spendgate.gateway.upstreams import Upstream
from spendgate.http.requests import IndexedRequest


class Gateway(Starlette):
    """Starlette is here for its lifespan. Calls go around its routing and middleware."""

    def __init__(self) -> None:
        super().__init__(lifespan=self._lifespan)

    @asynccontextmanager
    async def _lifespan(self, _: Starlette) -> AsyncIterator[None]:
        await asyncio.to_thread(providers.from_environment)
        async with upstreams.new_session() as self._session:
            yield
            await turns.finish_writing()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request, address = IndexedRequest(scope, receive), providers.address_of(scope["path"])
        try:
            answer = await self._serve(request, send, address)
        except Rejected as rejected:
            dialect = providers.dialect_for_errors(address, request.method)
            answer = errors.answer(
                request, dialect, rejected.category, rejected.message, field=rejected.field
            )
        except ClientDisconnect:
            return
        if answer:
            await answer(scope, receive, send)

    async def _serve(self, request: Request, send: Send, address: Address) -> Response | None:
        if request.headers.get("upgrade", "").lower() == "websocket":
            # Codex falls back to HTTP at once on this status. On any other it reconnects first.
            raise Rejected("upgrade_required", "WebSockets are not supported. Use plain HTTP.")
        token = credentials.agent_key(request)
        key = await credentials.key_for(token)
        provider, prefix, is_from_environment = await providers.find(address, key)
        if token in unquote(request.scope["query_string"]):
            raise Invalid("must not hold the agent key", field="query")
        if not is_from_environment:
            credentials.check_query(request)
        dialect = DIALECTS[provider.api]
        target = dialect.find(request.method, address.path)
        if target is None:
            asked = f"{request.method} {request.scope['path'][:200]}"
            routes = ", ".join(f"POST {prefix}/{path}" for path in dialect.metered_paths())
            message = f"{asked} is not supported. The metered routes are {routes}."
            raise Rejected("not_found", message)
        credential = credentials.to_send(request, provider)
        upstream = Upstream(provider, is_from_environment, credential, self._session)
        return await calls.serve(request, send, upstream, target, key, token)


gateway = Gateway()
