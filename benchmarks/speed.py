"""Rates and latency, each against a yardstick on the same machine."""

import subprocess
import sys
from collections.abc import Iterator
from functools import partial

from benchmarks import load, yardsticks
from benchmarks.figures import Figure, ratio
from benchmarks.rig import Rig, rig
from tests.support.installation import ROOT
from tests.support.programs import Postgres

SECONDS = 5
CALLERS, GATEWAY_CALLERS = 64, 32
FEW_ROLES, MANY_ROLES = 16, 10_000
FILL = f"from benchmarks import large_fleet; large_fleet.add(100_000, {MANY_ROLES}, turns=100)"


def rate(postgres: Postgres, on_postgres: bool) -> Iterator[Figure]:
    with rig(postgres if on_postgres else None) as made:
        theirs = partial(yardsticks.pgbench, postgres, CALLERS, SECONDS)
        words = "{:,.0f} requests/s, pgbench {:,.0f}"
        yield ratio(words, _turns(made, FEW_ROLES), theirs, least=1)


def growth(postgres: Postgres, on_postgres: bool) -> Iterator[Figure]:
    database = postgres if on_postgres else None
    with rig(database) as empty, rig(database) as large:
        fill = [sys.executable, ROOT / "manage.py", "shell", "-v0", "-c", FILL]
        subprocess.run(fill, env=large.env, check=True)
        [(rows,)] = large.query("SELECT count(*) FROM budgets_entry")
        words = f"{{:,.0f}} requests/s at {rows:,} rows and {MANY_ROLES:,} roles, {{:,.0f}} empty"
        yield ratio(words, _turns(large, MANY_ROLES), _turns(empty, FEW_ROLES), least=0.75)


def latency(postgres: Postgres, on_postgres: bool) -> Iterator[Figure]:
    with rig(postgres if on_postgres else None) as made, yardsticks.serving("nothing") as nothing:
        ours = partial(load.median_ms, made.serve().url, made.key, partial(load.turns, FEW_ROLES))
        theirs = partial(load.median_ms, nothing, made.key, partial(load.calls, b"/", b"{}"))
        words = "{:.2f} ms an admission, {:.3f} ms a do-nothing route"
        yield ratio(words, partial(ours, 2), partial(theirs, 2), most=25 if on_postgres else 12)


def gateway(postgres: Postgres, on_postgres: bool) -> Iterator[Figure]:
    with yardsticks.serving("provider") as provider:
        upstream = {"SPENDGATE_OPENAI_URL": f"{provider}/v1", "SPENDGATE_OPENAI_KEY": "made-up"}
        with (
            rig(postgres if on_postgres else None, **upstream) as made,
            yardsticks.serving("pass_through", provider) as bare,
        ):
            ours, theirs = (
                partial(load.rate, url, made.key, GATEWAY_CALLERS, load.calls(path, load.CHAT))
                for url, path in ((made.serve().url, b"/openai/v1/chat/completions"), (bare, b"/"))
            )
            words, least = "{:,.0f} calls/s, pass-through {:,.0f}", 0.15 if on_postgres else 0.2
            yield ratio(words, partial(ours, SECONDS), partial(theirs, SECONDS), least=least)


def _turns(made: Rig, roles: int) -> partial[float]:
    return partial(load.rate, made.serve().url, made.key, CALLERS, load.turns(roles), SECONDS)
