"""Times every page on the demo's data, and on the same with a large fleet added to it."""

import argparse
import logging
import os
import sys
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, closing
from functools import cache
from multiprocessing import get_context
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.figures import ROUNDS
from spendgate.commands.demo import forget_real_settings
from spendgate.runtime import startup
from tests.support.programs import Postgres

RUNS, ROLES = 100_000, 1000
MOST_RATIO = 3
MOST_MORE_QUERIES = 5


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.pages", description=__doc__)
    parser.add_argument("--postgres", action="store_true", help="on a PostgreSQL of its own")
    options = parser.parse_args()
    forget_real_settings()
    with ExitStack() as stack:
        postgres = stack.enter_context(closing(Postgres())) if options.postgres else None
        sides = []
        for runs in (0, RUNS):
            settings = {"SPENDGATE_DATA": stack.enter_context(TemporaryDirectory())}
            settings |= {"DATABASE_URL": postgres.new_database()} if postgres else {}
            process = stack.enter_context(ProcessPoolExecutor(1, get_context("spawn")))
            sides.append((process, process.submit(_fill, settings, runs).result()))
        return _compare(*zip(*sides, strict=True))


def _compare(processes, addresses):
    """The two sides take turns, so that a machine whose speed drifts treats both alike."""
    print(f"{'Demo, ms':>9}{'Large, ms':>11}{'Ratio':>7}{'Queries':>9}  Page")
    all_hold = True
    for pair in zip(*addresses, strict=True):
        sides = list(zip(processes, pair, strict=True))
        rounds = [[p.submit(_measure, page).result() for p, page in sides] for _ in range(ROUNDS)]
        ratio = median(large.seconds / small.seconds for small, large in rounds)
        small, large = (sorted(side)[ROUNDS // 2] for side in zip(*rounds, strict=True))
        holds = ratio <= MOST_RATIO and large.queries <= small.queries + MOST_MORE_QUERIES
        times = f"{small.seconds * 1000:9.1f}{large.seconds * 1000:11.1f}{ratio:7.2f}"
        print(f"{times}{small.queries:4} / {large.queries:2}  {pair[0]}", "" if holds else "MISSED")
        all_hold &= holds
    return 0 if all_hold else 1


def _fill(settings, runs):
    """Opens this process's installation. Returns the addresses of its pages."""
    os.environ.update(settings)
    startup.open_data()
    from benchmarks import large_fleet, page_times
    from budgets.models import Entry, Run
    from budgets.store.transaction import catch_up
    from spendgate.demo import history

    logging.getLogger("django.request").setLevel(logging.ERROR)
    history.play()
    addresses = list(page_times.addresses(_browser()))
    if runs:
        large_fleet.add(runs, ROLES)
    # The worker would have done this as the rows came in.
    catch_up()
    print(f"{Entry.objects.count():,} ledger rows, {Run.objects.count():,} runs", flush=True)
    return addresses


def _measure(address):
    from benchmarks import page_times

    return page_times.measure(_browser(), address)


@cache
def _browser():
    from hitl.accounts import people
    from hitl.models import Person
    from tests.support.browsing import client_of

    client = client_of(people.add(Person(name="owner")))
    client.defaults["HTTP_HOST"] = "localhost"
    return client


if __name__ == "__main__":
    sys.exit(main())
