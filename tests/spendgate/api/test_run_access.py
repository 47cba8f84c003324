"""Which keys may do what with a run."""

from contextlib import ExitStack

import pytest

from tests.support.cast import Agent, the_run
from tests.support.installation import api_client

REFUSED = dict.fromkeys(["read steps", "save step", "input", "extend", "credit", "end"], 403)
ALLOWED = dict.fromkeys(REFUSED, 200) | {"save step": 201, "input": 201}


@pytest.fixture
def bound(server, audited):
    """`bound("writer", scenario="news")` is the API for a new key with that binding."""
    with ExitStack() as stack:

        def bound(role, **binding):
            key = Agent(role, roles=[role], **binding)
            return stack.enter_context(api_client(server.url, key.token))

        yield bound


def steer(api):
    responses = {
        "read steps": api.get("/runs/r/steps"),
        "save step": api.post("/runs/r/steps", json={"name": "draft"}),
        "input": api.post("/runs/r/input", json={"input": "forged"}),
        "extend": api.post("/runs/r/extend", json={"lease": the_run("r").lease}),
        "credit": api.post("/runs/r/out-of-credit"),
        "end": api.post("/runs/r/end", json={"state": "cancelled"}),
    }
    return {action: response.status_code for action, response in responses.items()}


def listed(api, **query):
    return [run["id"] for run in api.get("/runs", params=query).json()["runs"]]


def test_a_run_with_no_role_can_be_read_by_its_id_and_nothing_more(api, bound):
    api.post("/runs", json={"id": "r", "input": "the brief"})
    worker = bound("worker")
    assert (steer(worker), listed(worker)) == (REFUSED, [])
    assert "to claim it" in worker.get("/runs/r/steps").json()["error"]["message"]
    assert worker.get("/runs/r").json()["input"] == "the brief"
    assert api.post("/turns", json={"run": "r"}).json()["input"] == []


@pytest.mark.parametrize(("path", "body"), [("/turns", {"run": "r"}), ("/runs/r/take-up", {})])
def test_an_orchestrator_hands_a_run_to_the_first_worker_that_claims_it(api, bound, path, body):
    api.post("/runs", json={"id": "r", "submit": True})
    worker, other = bound("worker"), bound("other")
    assert listed(worker, state="ready") == listed(other) == ["r"]
    assert worker.post(path, json=body).is_success
    assert (steer(other), listed(other), listed(worker)) == (REFUSED, [], ["r"])
    assert other.get("/runs/r").status_code == other.post(path, json=body).status_code == 403
    assert api.post("/runs/r/input", json={"input": "more"}).status_code == 201
    assert steer(worker) == ALLOWED


def test_a_run_created_with_a_role_is_closed_to_the_others_from_the_start(api, bound):
    run = {"id": "r", "scenario": "news", "role": "worker", "submit": True}
    assert [api.post("/runs", json=run).status_code for _ in range(2)] == [201, 201]
    assert api.post("/runs", json=run | {"role": "other"}).json()["error"]["field"] == "role"
    for other in (bound("other"), bound("colleague", scenario="news")):
        assert (steer(other), listed(other)) == (REFUSED, [])
        assert other.get("/runs/r").status_code == other.post("/runs/r/take-up").status_code == 403
        assert other.post("/turns", json={"run": "r"}).status_code == 403
        assert other.post("/runs", json={"role": "worker"}).status_code == 403
    assert steer(bound("worker")) == ALLOWED


def test_another_role_of_the_scenario_spends_in_a_run_but_cannot_read_or_steer_it(bound):
    writer, editor = bound("writer", scenario="news"), bound("editor", scenario="news")
    writer.post("/runs", json={"id": "r"})
    writer.post("/runs/r/input", json={"input": "for the writer"})
    assert editor.post("/turns", json={"run": "r"}).json()["input"] == []
    assert editor.post("/usage", json={"run": "r", "usage": {"usd": 1}}).status_code == 201
    assert (steer(editor), listed(editor), editor.get("/runs/r").status_code) == (REFUSED, [], 403)
    assert writer.post("/turns", json={"run": "r"}).json()["input"] == ["for the writer"]
    assert writer.get("/runs/r").json()["spent"]["usd"] == "1.00"
