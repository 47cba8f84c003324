"""Finds a request's key, provider and route. Only the routes that an API names reach a provider."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from urllib.parse import unquote

from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from budgets.models import Provider
from budgets.rules.errors import Invalid, Rejected
from budgets.turns import first_refusals
from spendgate.gateway import call, errors, free_routes
from spendgate.gateway.admit import lease, quota
from spendgate.gateway.apis import APIS
from spendgate.gateway.forward import clouds, credentials, providers
from spendgate.gateway.forward.connections import Connections
from spendgate.gateway.forward.providers import Address
from spendgate.gateway.forward.upstream import Upstream
from spendgate.gateway.jobs import routes as job_routes
from spendgate.gateway.observe import tracing
from spendgate.gateway.read import agent_key
from spendgate.gateway.read.caller import Caller
from spendgate.http.requests import IndexedRequest


class Gateway(Starlette):
    """Starlette is here for its lifespan. Calls go around its routing and middleware."""

    def __init__(self) -> None:
        super().__init__(lifespan=self._lifespan)

    @asynccontextmanager
    async def _lifespan(self, _: Starlette) -> AsyncIterator[None]:
        await asyncio.to_thread(providers.from_environment)
        with tracing.running(), Connections() as self._connections:
            yield
            await lease.finish_writing()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request, address = IndexedRequest(scope, receive), providers.address_of(scope["path"])
        try:
            answer = await self._serve(request, send, address)
        except Rejected as rejected:
            api = providers.api_for_errors(address, request.method)
            answer = errors.answer(request, api, errors.of_rejection(rejected))
        except ClientDisconnect:
            return
        if answer:
            await answer(scope, receive, send)

    async def _serve(self, request: Request, send: Send, address: Address) -> Response | None:
        """Returns the answer, or None if it has already been sent."""
        if request.headers.get("upgrade", "").lower() == "websocket":
            # Codex falls back to HTTP at once on this status. On any other it reconnects first.
            raise Rejected("upgrade_required", "WebSockets are not supported. Use plain HTTP.")
        token = agent_key.token_in(request)
        agent_key.check_form(token)
        key, found = await providers.find_with_key(address, token)
        try:
            provider = providers.check(address, key, found)
            with quota.Share(key.name) as share:
                caller = Caller(request, send, key, token, share)
                return await self._route(caller, address, provider)
        except Rejected as rejected:
            await first_refusals.note(key, rejected.category, rejected.message)
            raise

    async def _route(self, caller: Caller, address: Address, provider: Provider) -> Response | None:
        request = caller.request
        if caller.token in unquote(request.scope["query_string"]):
            raise Invalid("must not hold the agent key", field="query")
        credentials.check_query(request)
        api = APIS[provider.api]
        target = api.find(request.method, address.path)
        if target is None:
            asked = f"{request.method} {request.scope['path'][:200]}"
            routes = ", ".join(f"POST {address.prefix}/{path}" for path in api.metered_paths())
            message = f"{asked} is not supported. The metered routes are {routes}."
            raise Rejected("not_found", message)
        if not clouds.of(provider).serves(target.path):
            message = f'The cloud of provider "{provider.name}" has no {target.path[:200]}.'
            raise Rejected("not_found", message)
        credential = credentials.to_send(request, provider)
        upstream = Upstream(provider, credential, self._connections)
        if target.route.does:
            return await job_routes.serve(caller, upstream, target)
        serve = call.serve if target.route.read else free_routes.serve
        return await serve(caller, upstream, target)


gateway = Gateway()
