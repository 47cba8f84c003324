"""`serve --workers 2` behaves as one server. TEST_WORKERS=2 runs every other test against it."""

import os
import signal
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import httpx
import pytest

from budgets.models import Card, Turn
from tests.spendgate.api.test_waiting import waiting_callers
from tests.support.breakers import set_breakers
from tests.support.cast import empty_tables, events, raise_to, set_limit
from tests.support.installation import is_running
from tests.support.programs import eventually


@pytest.fixture(scope="module")
def running_server(installation):
    # With an owner left by an earlier test, it would print no link to make one.
    empty_tables()
    return installation.serve(workers=2)


@pytest.fixture
def connect(server, agent):
    """Gives a client with one connection, to the first process or the second."""

    def to(number):
        client = clients.enter_context(server.client_of_process(number, agent.token))
        client.base_url = f"{server.url}/api/v1"
        return client

    with ExitStack() as clients:
        yield to


@pytest.fixture
def later():
    with ThreadPoolExecutor(20) as threads:
        yield lambda client, **body: threads.submit(client.post, "/turns", json=body)


def test_a_ceiling_and_a_breaker_hold_across_processes(connect, later):
    clients = [connect(number % 2) for number in range(20)]

    def race(**body):
        sent = [later(client, **body) for client in clients]
        return Counter(each.result().status_code for each in sent)

    set_limit("brain total", 1)
    assert race(reserve={"usd": "0.30"}) == {201: 3, 429: 17}
    set_breakers(repeats=7)
    assert race(fingerprint="same") == {201: 7, 402: 13}


def test_the_second_process_sees_the_answer_to_a_card(connect, later):
    set_limit("brain total", 1)
    waiting = later(connect(1), reserve={"usd": 2}, wait=50)
    eventually(Card.objects.exists)
    raise_to("brain total", 2)
    assert (waiting.result().status_code, len(events("card.opened"))) == (201, 1)


def test_small_turns_do_not_pass_a_large_one_that_waits_at_another_process(connect, later):
    first, second, for_large, for_small = (connect(number) for number in (0, 1, 0, 1))
    set_limit("brain total", 10)
    first.post("/turns", json={"id": "open", "reserve": {"usd": 6}})
    large = later(for_large, id="large", reserve={"usd": 10}, wait=50)
    eventually(lambda: waiting_callers(second) == 1)
    small = later(for_small, reserve={"usd": 1}, wait=50)
    eventually(lambda: (waiting_callers(first), waiting_callers(second)) == (2, 2))
    with pytest.raises(TimeoutError):
        small.result(0.3)
    first.post("/turns/open/settle", json={"usage": {"usd": 0}})
    assert (large.result().status_code, small.done()) == (201, False)
    first.post("/turns/large/settle", json={"usage": {"usd": 0}})
    assert small.result().status_code == 201
    eventually(lambda: (waiting_callers(first), waiting_callers(second)) == (0, 0))


def test_a_killed_process_is_replaced_and_none_outlives_the_supervisor(server, api):
    assert server.output.count("Create the owner") == 1
    os.kill(server.children[0], signal.SIGKILL)
    turn = {"id": "short", "ttl": 1}
    eventually(lambda: api.post("/turns", json=turn), ignoring=httpx.HTTPError)
    # Only the first process ends leases, so its successor has taken that on.
    eventually(Turn.objects.filter(state="expired").exists, 60)
    children = server.children
    server.popen.kill()
    eventually(lambda: not any(map(is_running, children)))
    assert len(children) == 2


def test_a_python_with_no_memfd_create_serves(fresh):
    (fresh.folder / "sitecustomize.py").write_text("import os; vars(os).pop('memfd_create', None)")
    fresh.env["PYTHONPATH"] += f":{fresh.folder}"
    assert len(fresh.serve(workers=2).children) == 2
