"""The gateway's rates, against LiteLLM and TensorZero, or else a bare pass-through."""

import asyncio
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count

from benchmarks import load, model_calls, peers, yardsticks
from benchmarks.figures import SECONDS, Figure, ratio
from benchmarks.processes import resident_mb
from benchmarks.rig import rig
from tests.support.programs import Postgres, eventually

CALLERS = 32
PATH = b"/openai/v1/chat/completions"
PLAIN_PATH = b"/v1/chat/completions"
SLOW_CALLS_EACH = 2


def gateway(postgres: Postgres, on_postgres: bool) -> Iterator[Figure]:
    with yardsticks.serving("provider") as provider:
        upstream = {"SPENDGATE_OPENAI_URL": f"{provider}/v1", "SPENDGATE_OPENAI_KEY": peers.KEY}
        with rig(postgres if on_postgres else None, **upstream) as made:
            server = made.serve()
            ours = server.url, made.key, PATH
            if not peers.programs():
                with yardsticks.serving("pass_through", provider) as url:
                    small = (_rate(*to, model_calls.small) for to in (ours, (url, "", PLAIN_PATH)))
                    words = "{:,.0f} small calls/s, pass-through {:,.0f}"
                    yield ratio(words, *small, least=0.15 if on_postgres else 0.2)
                return
            with peers.litellm(provider) as litellm:
                yield from _against_litellm(ours, litellm, provider)
            with peers.tensorzero(provider) as tensorzero:
                yield _against_tensorzero(ours, tensorzero, "one process")
                server.kill()
                ours = made.serve(workers=2).url, made.key, PATH
                yield _against_tensorzero(ours, tensorzero, "two processes")


def _against_litellm(ours: tuple, litellm: peers.Peer, provider: str) -> Iterator[Figure]:
    theirs = litellm.url, peers.KEY, PLAIN_PATH
    small = (_rate(*to, model_calls.small) for to in (ours, theirs))
    yield ratio("{:,.0f} small calls/s, LiteLLM {:,.1f}", *small, least=8)
    large = _rate(*ours, model_calls.of_agent), partial(_slow_rate, *theirs, model_calls.of_agent)
    words = f"{{:,.0f}} agents' calls/s, LiteLLM {{:,.1f}} in {resident_mb(litellm.pid):.0f} MB"
    yield ratio(words, *large, least=30)
    direct = _milliseconds(provider, "", PLAIN_PATH)
    yield ratio(
        "{:.2f} ms added to a call, LiteLLM {:.2f}",
        lambda: _milliseconds(*ours) - direct,
        lambda: _milliseconds(*theirs) - direct,
        most=0.125,
    )


def _against_tensorzero(ours: tuple, tensorzero: peers.Peer, processes: str) -> Figure:
    """TensorZero uses every core, as Spendgate does only with several processes."""

    def its_call(number: int) -> bytes:
        named = b'"model": "tensorzero::model_name::'
        return model_calls.of_agent(number).replace(b'"model": "', named, 1)

    theirs = _rate(tensorzero.url, peers.KEY, PATH, its_call)
    words = f"{{:,.0f}} agents' calls/s with {processes}, TensorZero {{:,.0f}}"
    return ratio(words, _rate(*ours, model_calls.of_agent), theirs, least=1)


def _rate(url: str, key: str, path: bytes, body) -> partial[float]:
    return partial(load.rate, url, key, CALLERS, load.calls(path, body), SECONDS)


def _slow_rate(url: str, key: str, path: bytes, body) -> float:
    """Where all callers are answered together every few seconds, a short sample says little.

    So this times a number of calls to their end, which leaves no work for the next round.
    """
    numbers = count()

    async def play(caller: load.Caller) -> None:
        for _ in range(SLOW_CALLS_EACH):
            await caller.post(path, body(next(numbers)))
        await asyncio.Future()

    def watch(answers: Callable[[], int]) -> float:
        started = time.perf_counter()
        eventually(lambda: answers() == CALLERS * SLOW_CALLS_EACH, 300)
        return answers() / (time.perf_counter() - started)

    return load.drive(url, key, CALLERS, play, watch)


def _milliseconds(url: str, key: str, path: bytes) -> float:
    return load.median_ms(url, key, partial(load.calls, path, model_calls.small), 1)
