"""A product with 100,000 customers: the rate of admission, and a change to a plan's amount."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import count

from benchmarks import load
from benchmarks.figures import SECONDS, Figure, ratio
from benchmarks.rig import Rig, rig
from benchmarks.speed import CALLERS, ROUNDS_WHEN_FILLED
from budgets.rules.names import new_id
from tests.support.installation import ROOT, api_client
from tests.support.programs import Postgres

MANY, FEW = 100_000, 100
VISITS = {10: "ten turns a visit", 3: "three turns a visit", 1: "one turn a visit"}
CHANGES = 5
# No request may take this much longer during a change than the slowest does without one.
MOST_ADDED_SECONDS = 0.25
LIMITS = """
budget:
  brain: {day: 10000000, month: 10000000}
labels:
  customer:
    ask: false
    each: {month: 100000}
    plans:
      free: {}
      pro: {month: %d}
"""


def customers(postgres: Postgres, on_postgres: bool) -> Iterator[Figure]:
    database = postgres if on_postgres else None
    with _product(database, MANY) as many, _product(database, FEW) as few:
        url, few_url = many.serve().url, few.serve().url
        for turns_each, how in VISITS.items():
            sides = (
                partial(_rate, url, many.key, _turns(MANY, turns_each)),
                partial(_rate, few_url, few.key, _turns(FEW, turns_each)),
            )
            words = f"{{:,.0f}} requests/s with {MANY:,} customers, {{:,.0f}} with {FEW}"
            yield ratio(f"{words}, {how}", *sides, least=0.8, rounds=ROUNDS_WHEN_FILLED)
        yield _change_of_plan(many, url)


@contextmanager
def _product(database: Postgres | None, size: int) -> Iterator[Rig]:
    add = f"from benchmarks import many_customers; many_customers.add({size})"
    with rig(database, LIMITS % 200_000) as made:
        fill = [sys.executable, ROOT / "manage.py", "shell", "-v0", "-c", add]
        subprocess.run(fill, env=made.env, check=True)
        yield made


def _rate(url: str, key: str, play: load.Play) -> float:
    """Answers per second, with the time that it takes to add all their spend to the totals."""

    def watch(answers: Callable[[], int]) -> int:
        time.sleep(SECONDS)
        return answers()

    with api_client(url, key) as api:
        started = time.perf_counter()
        answered = load.drive(url, key, CALLERS, play, watch)
        # A report adds up what is pending, which can be most of a round's spend.
        api.get("/status").raise_for_status()
        return answered / (time.perf_counter() - started)


def _turns(size: int, turns_each: int, seconds: list[float] | None = None) -> load.Play:
    """It goes through all the customers before any comes again. `seconds` gets each ask's time."""
    visits = count()

    async def play(caller: load.Caller) -> None:
        while True:
            labels = b'{"customer":"c%d"}' % (next(visits) * 7919 % size)
            for _ in range(turns_each):
                id, started = new_id().encode(), time.perf_counter()
                ask = b'{"id":"%s","labels":%s,"reserve":{"usd":"0.03"}}' % (id, labels)
                await caller.post(b"/api/v1/turns", ask)
                if seconds is not None:
                    seconds.append(time.perf_counter() - started)
                await caller.post(b"/api/v1/turns/%s/settle" % id, b'{"usage":{"usd":"0.021"}}')

    return play


def _change_of_plan(made: Rig, url: str) -> Figure:
    """`spendgate apply` runs under full load. Its dry runs are the yardstick."""
    times: list[float] = []

    def slowest_during(*flags: str) -> float:
        times.clear()
        made.run("apply", "limits.yaml", *flags)
        # Each process reads the new limits with its next commit.
        time.sleep(1)
        return max(times)

    def watch(_: object) -> list[tuple[float, float]]:
        time.sleep(load.WARM_UP_SECONDS)
        pairs = []
        for number in range(CHANGES):
            (made.folder / "limits.yaml").write_text(LIMITS % (200_001 + number))
            pairs.append((slowest_during("--dry-run"), slowest_during("--yes")))
        return pairs

    pairs = load.drive(url, made.key, CALLERS, _turns(MANY, 1, times), watch)
    usual, changing = map(max, zip(*pairs, strict=True))
    text = (
        f"The slowest admission took {changing * 1000:,.0f} ms during {CHANGES} changes of "
        f"a plan's amount, and {usual * 1000:,.0f} ms without"
    )
    target = f"at most {MOST_ADDED_SECONDS * 1000:.0f} ms more"
    return Figure(text, target, changing <= usual + MOST_ADDED_SECONDS)
