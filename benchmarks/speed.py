"""Rates and latency, each against a yardstick on the same machine."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import closing
from functools import partial

from benchmarks import load, yardsticks
from benchmarks.figures import SECONDS, Figure, ratio
from benchmarks.load import FEW_ROLES, MANY_ROLES
from benchmarks.rig import Rig, rig
from tests.support.installation import ROOT
from tests.support.programs import Postgres, Redis

CALLERS = 64
SESSIONS = 100_000
# After minutes of filling a database, more rounds cost little and steady the figure.
ROUNDS_WHEN_FILLED = 9


def rate(postgres: Postgres, on_postgres: bool) -> Iterator[Figure]:
    with rig(postgres if on_postgres else None) as made:
        theirs = partial(yardsticks.pgbench, postgres, CALLERS, SECONDS)
        words = "{:,.0f} requests/s, pgbench {:,.0f}"
        yield ratio(words, _turns(made, FEW_ROLES), theirs, least=2)


def sessions(postgres: Postgres, on_postgres: bool) -> Iterator[Figure]:
    yield _against_empty(postgres if on_postgres else None, 1000, turns_each=10, least=0.8)


def growth(postgres: Postgres, on_postgres: bool) -> Iterator[Figure]:
    yield _against_empty(postgres if on_postgres else None, MANY_ROLES, turns_each=100, least=0.9)


def _against_empty(database: Postgres | None, roles: int, turns_each: int, least: float) -> Figure:
    add = f"from benchmarks import large_fleet; large_fleet.add({SESSIONS}, {roles}, {turns_each})"
    with rig(database) as empty, rig(database) as large:
        fill = [sys.executable, ROOT / "manage.py", "shell", "-v0", "-c", add]
        subprocess.run(fill, env=large.env, check=True)
        [(rows,)] = large.query("SELECT count(*) FROM budgets_entry")
        words = f"{{:,.0f}} requests/s at {rows:,} rows and {roles:,} roles, {{:,.0f}} empty"
        sides = _turns(large, roles), _turns(empty, FEW_ROLES)
        return ratio(words, *sides, least=least, rounds=ROUNDS_WHEN_FILLED)


def latency(postgres: Postgres, on_postgres: bool) -> Iterator[Figure]:
    with rig(postgres if on_postgres else None) as made, yardsticks.serving("nothing") as nothing:
        ours = partial(load.median_ms, made.serve().url, made.key, partial(load.turns, FEW_ROLES))
        theirs = partial(
            load.median_ms, nothing, made.key, partial(load.calls, b"/", lambda _: b"{}")
        )
        words = "{:.2f} ms an admission, {:.3f} ms a do-nothing route"
        yield ratio(words, partial(ours, 1), partial(theirs, 1), most=25 if on_postgres else 12)


def two_servers(postgres: Postgres, on_postgres: bool) -> Iterator[Figure]:
    if not on_postgres:
        return
    with closing(Redis()) as redis, rig(postgres, REDIS_URL=redis.url) as made:
        made.worker()
        urls = [made.serve().url, made.serve().url]
        two, one = (
            partial(load.rate, some, made.key, CALLERS, load.turns(FEW_ROLES), SECONDS)
            for some in (urls, urls[:1])
        )
        yield ratio("{:,.0f} requests/s with two servers, {:,.0f} with one", two, one, least=0.9)


def _turns(made: Rig, roles: int) -> partial[float]:
    return partial(load.rate, made.serve().url, made.key, CALLERS, load.turns(roles), SECONDS)
