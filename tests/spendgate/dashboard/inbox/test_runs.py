import re

import pytest

from budgets.controls import freezes
from budgets.runs import agent_actions
from budgets.store.transaction import locked
from tests.spendgate.dashboard.reading import next_page, text_of
from tests.support.cast import OWNER, as_owner, raise_to, set_limit, the_run

pytestmark = pytest.mark.usefixtures("clock")


def act(web, action, revision=None):
    sent = {"action": action, "revision": revision or the_run("r").revision, "next": "/runs/r"}
    return text_of(web.post("/runs/r/act", sent, follow=True))


def walk(web, path, pattern):
    """Everything that matches, on this page and all that follow."""
    response = web.get(path)
    following = next_page(response)
    return re.findall(pattern, text_of(response)) + (
        walk(web, following, pattern) if following else []
    )


@pytest.mark.parametrize(
    ("action", "state"), [("release", "ready"), ("accept", "partial"), ("cancel", "cancelled")]
)
def test_an_owner_gets_a_run_out_of_its_pause(web, run_out, action, state):
    run_out(run="r")
    act(web, action)
    assert the_run("r").state == state


def test_resume_says_whether_the_run_goes_on(web, run_out):
    run_out(run="r")
    assert "The run stays paused" in act(web, "resume")
    set_limit("role writer day", 20, resume="manual")
    raise_to("role writer day", 30)
    assert "The run is ready to go on" in act(web, "resume")


@pytest.mark.parametrize("action", ["resume", "release", "accept", "cancel"])
def test_an_action_on_a_revision_that_has_passed_is_refused(web, agent, run_out, action):
    run_out(run="r")
    seen = the_run("r").revision
    act(web, "release")
    agent.spend(1, role="writer", run="r")
    agent.ask(role="writer", run="r")
    assert f"has changed since revision {seen}" in act(web, action, seen)
    assert the_run("r").state == "paused"


def test_a_runs_page_has_its_turns_sub_agents_steps_and_history(web, agent, clock):
    parent = agent.start(role="planner", scenario="digest", run="r")
    clock("2026-03-09T12:01Z")
    agent.spend("0.40", role="critic", parent=parent)
    clock("2026-03-09T12:02Z")
    agent.spend("0.10", role="writer", run="r")
    agent.do(agent_actions.save_step, "r", "outline", f'"{"x" * 200_000}"', None)
    response = web.get("/runs/r")
    order = r"Spent\$0.50.*Turns3.*writer.*planner.*↳critic sub-agent.*\$0.40.*outline.*was created"
    assert re.search(order, text_of(response))
    assert len(response.content) < 20_000


def test_paging_shows_each_run_once_even_when_they_share_a_moment(web, agent):
    with locked() as tx:
        for number in range(120):
            agent_actions.create(
                tx, agent.key, agent_actions.NewRun(f"job~{number}", f"s{number % 2}")
            )
    assert sorted(map(int, walk(web, "/runs", r"job~(\d+)"))) == list(range(120))
    assert sorted(map(int, walk(web, "/runs?scenario=s1", r"job~(\d+)"))) == list(range(1, 120, 2))
    assert walk(web, "/runs?id=job~7&state=running", r"job~(\d+)") == ["7"]
    assert "No run matches" in text_of(web.get("/runs?state=paused"))


def test_the_history_says_who_decided_what_with_before_and_after(web, run_out):
    run_out()
    set_limit("role writer day", 25)
    text = text_of(web.get("/history"))
    change = "Limits changed: the daily budget of role writer: $20.00 → $25"
    assert f"9 Mar, 12:00 owner dashboard {change}" in text
    assert "Work was stopped" not in text
    assert "Work was stopped" in text_of(web.get("/history?type=all"))


def test_a_raise_on_a_card_is_one_line_of_the_history(web, run_out):
    card = run_out()
    web.post(f"/cards/{card.id}/answer", {"choice": "double"})
    for page in ("/history", f"/cards/{card.id}"):
        assert text_of(web.get(page)).count("owner dashboard The ") == 1
    assert text_of(web.get("/history?type=all")).count("owner dashboard The ") == 2


def test_the_history_is_filtered_and_paged(web):
    with locked() as tx:
        for number in range(60):
            freezes.freeze(tx, OWNER._replace(channel="telegram"), "role", f"r{number}")
    as_owner(freezes.unfreeze, "role", "r3")
    roles = r"role r(\d+) was"
    assert walk(web, "/history?channel=telegram", roles) == [str(n) for n in range(59, -1, -1)]
    assert walk(web, "/history?type=scope.unfrozen&actor=owner", roles) == ["3"]
    assert walk(web, "/history?actor=viewer", roles) == []
