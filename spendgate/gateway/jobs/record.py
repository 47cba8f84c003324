"""Writes down a job that a provider has taken, and gives the way back to it."""

import json
from typing import Any

from msgspec.structs import replace

from budgets.models import Job, Provider, Turn, encryption
from budgets.pricing.prices import PriceList
from budgets.rules.errors import Rejected
from budgets.store.transaction import Transaction, read
from budgets.store.writer import Command
from budgets.turns import jobs
from spendgate.gateway import memory
from spendgate.gateway.apis import APIS
from spendgate.gateway.apis.base import id_in
from spendgate.gateway.apis.job_kind import BATCH, JobKind
from spendgate.gateway.call_state import Call
from spendgate.gateway.forward import credentials, makers, providers
from spendgate.gateway.forward.credentials import Credential
from spendgate.gateway.forward.upstream import headers_from
from spendgate.gateway.memory import Maker

_PURPOSE = "job-credential"
_PROVIDERS_FIELDS = ("name", "api", "url", "prices", "is_free", "renames", "price_factor")
# These choose the API's version, and the part of the account that has the job.
_KEPT_HEADERS = (
    *("anthropic-version", "anthropic-beta", "anthropic-workspace-id"),
    *("openai-organization", "openai-project"),
)


def begin(
    call: Call, turn: Turn, kind: JobKind, made: object, requests: int = 1, **details: Any
) -> Command[None]:
    """`made` is the job as the provider has first shown it."""
    upstream, credential = call.upstream, call.upstream.credential
    secret = json.dumps([credential.sent_as, credential.secret]) if credential else ""
    details["is_callers_own"] = bool(credential and credential.is_callers_own)
    job = Job(
        id=turn.id,
        kind=kind.name,
        provider_id=id_in(made, "id"),
        status="",
        requests=requests,
        models_asked=call.worst.models,
        binding=makers.binding_of(call.caller.key),
        provider={name: getattr(upstream.config, name) for name in _PROVIDERS_FIELDS},
        headers=[each for each in headers_from(call.caller) if each[0] in _KEPT_HEADERS],
        encrypted_credential=encryption.encrypt(secret, _PURPOSE, upstream.config.url),
        details=details | {"is_subscription": upstream.is_subscription},
    )
    state = kind.state_of(made)
    # A job that has the status of its end is already being booked.
    job.status = "" if state.has_ended else state.status

    def apply(tx: Transaction) -> None:
        jobs.begin(tx, job)
        memory.keep(tx, makers_of(job, [job.provider_id, *state.file_ids]))

    return Command(apply)


def makers_of(job: Job, ids: list[str]) -> dict[str, Maker]:
    maker = Maker(job.binding, is_lasting=job.kind == BATCH, job=job.id)
    return {makers.key_at(job.provider["url"], id): maker for id in ids}


def kind_of(job: Job) -> JobKind:
    routes = APIS[job.provider["api"]].routes
    return next(route.job for route in routes if route.job and route.job.name == job.kind)


def provider_of(job: Job) -> Provider:
    """As it was when the job began. It is never saved."""
    return Provider(**{name: job.provider[name] for name in _PROVIDERS_FIELDS})


def prices_of(tx: Transaction, job: Job, turn: Turn) -> PriceList:
    prices = PriceList(tx.config.rates, turn.provider, turn.at, **provider_of(job).pricing)
    first, *others = job.models_asked
    return replace(prices, asked=first, fallbacks=others, is_batch=job.kind == BATCH)


def credentials_of(job: Job) -> list[Credential | None]:
    """The one that made the job, and then the provider's present key, which may replace it."""
    url, found = job.provider["url"], list[Credential | None]()
    if not job.encrypted_credential:
        found.append(None)
    elif secret := encryption.decrypt(job.encrypted_credential, _PURPOSE, url):
        sent_as, key = json.loads(secret)
        found.append(Credential([(name, value) for name, value in sent_as], key))
    if not job.details["is_callers_own"]:
        for provider, _ in providers.served(read()):
            is_same = (provider.name, provider.url) == (job.provider["name"], url)
            if is_same and provider.encrypted_key:
                found.append(credentials.stored(provider, came_in="x-api-key"))
    if not found:
        raise Rejected("conflict", encryption.cannot_read("The job's credential", "free its turn"))
    return found
