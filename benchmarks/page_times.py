"""Finds every page of the dashboard, and times it."""

import time
from statistics import median

from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import URLResolver, get_resolver, reverse

from benchmarks.figures import Timing
from budgets.models import Entry, Run
from hitl.approvals import card_view

REPEATS = 3

# Pages that need a query, and the views of a page that read other rows.
QUERIES = {
    "budgets": ["", "?q=er", "?only=near"],
    "budget": [
        "?scope=brain&window=day",
        "?scope=brain&window=month",
        "?scope=brain&window=total",
        "?scope=role&id=reviewer&window=day",
        "?scope=role&id=reviewer&window=day&unit=turns",
        "?scope=scenario&id=pr-review&window=month",
        "?scope=scenario&window=run&run={run}",
    ],
    "scenario": ["?id=pr-review"],
    "spend": ["", "?window=total", "?by=role"],
    "ledger": ["", "?role=reviewer", "?show=subscription", "?show=corrections", "?run={run}"],
    "runs": ["", "?scenario=pr-review", "?state=completed"],
    "limit-edit": [
        "",
        *(f"?scope=role&window=day&amount={amount}" for amount in (2, 4, 100)),
        "?scope=role&window=month&amount=40",
    ],
}


def addresses(client):
    """Every route that shows an owner a page. A download is not a page."""
    run = Run.objects.filter(state=Run.State.PAUSED).first().id
    ids = {"run": run, "card": card_view.pending().first().id, "entry": Entry.objects.first().id}
    for route in _routes(get_resolver()):
        arguments = dict.fromkeys(route.pattern.converters, ids.get(route.name, 1))
        for query in QUERIES.get(route.name, [""]):
            address = reverse(route.name, kwargs=arguments) + query.format(run=run)
            response = client.get(address)
            if response.status_code == 200 and not response.streaming:
                yield address
            elif route.name in (*QUERIES, *ids):
                raise SystemExit(f"{address} answers {response.status_code}")


def measure(client, address):
    # SQLite works inside this process, so its time can be told apart from a busy machine's.
    clock = time.process_time if connection.vendor == "sqlite" else time.perf_counter
    times = []
    for _ in range(REPEATS):
        started = clock()
        assert client.get(address).status_code == 200, address
        times.append(clock() - started)
    with CaptureQueriesContext(connection) as queries:
        client.get(address)
    return Timing(median(times), len(queries))


def _routes(resolver):
    for route in resolver.url_patterns:
        if isinstance(route, URLResolver):
            yield from _routes(route)
        elif route.name:
            yield route
