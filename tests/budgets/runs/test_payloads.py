import json

from budgets.runs import agent_actions

LARGE = "x" * 245_000


def test_much_queued_input_is_handed_over_a_megabyte_at_a_time_and_in_order(agent):
    agent.spend(0, run="r")
    for number in range(9):
        agent.do(agent_actions.queue_input, "r", str(number), json.dumps([number, LARGE]))
    handed = [[value[0] for value in agent.ask(run="r").input] for _ in range(4)]
    assert handed == [[0, 1, 2, 3], [4, 5, 6, 7], [8], []]


def test_large_steps_come_in_short_pages(api):
    api.post("/runs", json={"id": "r"})
    for number in range(5):
        api.post("/runs/r/steps", json={"name": str(number), "result": LARGE})
    first = api.get("/runs/r/steps").json()
    second = api.get("/runs/r/steps", params={"after": first["next"]}).json()
    assert [[step["name"] for step in page["steps"]] for page in (first, second)] == [
        [*"0123"],
        ["4"],
    ]
    assert second["next"] is None
