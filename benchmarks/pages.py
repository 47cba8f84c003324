"""Times every page on the demo's data, and again with a large fleet added to it."""

import argparse
import logging
import os
import sys
from contextlib import ExitStack
from tempfile import TemporaryDirectory

from spendgate import startup
from spendgate.commands.demo import forget_real_settings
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
        os.environ["SPENDGATE_DATA"] = stack.enter_context(TemporaryDirectory())
        if options.postgres:
            postgres = Postgres()
            stack.callback(postgres.close)
            os.environ["DATABASE_URL"] = postgres.url()
        startup.open_data()
        return compare()


def compare():
    from benchmarks import large_fleet, page_times
    from budgets.models import Entry, Run
    from hitl import people
    from hitl.models import Person
    from spendgate.commands.terminal import print_table
    from spendgate.demo import history
    from tests.support.browsing import client_of

    history.play()
    client = client_of(people.add(Person(name="owner")))
    client.defaults["HTTP_HOST"] = "localhost"
    logging.getLogger("django.request").setLevel(logging.ERROR)
    small = {page: page_times.measure(client, page) for page in page_times.addresses(client)}
    large_fleet.add(RUNS, ROLES)
    print(f"{Entry.objects.count():,} ledger rows, {Run.objects.count():,} runs, {ROLES:,} roles")
    rows = []
    for page, before in small.items():
        after = page_times.measure(client, page)
        ratio = after.seconds / before.seconds
        holds = ratio <= MOST_RATIO and after.queries <= before.queries + MOST_MORE_QUERIES
        times = (f"{timing.seconds * 1000:.1f}" for timing in (before, after))
        queries = f"{before.queries} / {after.queries}"
        rows.append([page, *times, f"{ratio:.2f}", queries, "" if holds else "missed"])
    print_table(["Page", "Demo, ms", "Large, ms", "Ratio", "Queries", ""], rows)
    return int(any(row[-1] for row in rows))


if __name__ == "__main__":
    sys.exit(main())
