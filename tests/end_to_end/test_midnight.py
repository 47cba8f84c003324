from tests.support.installation import api_client
from tests.support.programs import eventually

LIMITS = """
budget:
  scenario: {day: 1}
scenarios:
  manual:
    day: {usd: {max: 1, resume: manual}}
  monthly:
    month: 2
"""


def test_at_midnight_the_real_worker_checks_each_paused_run(fresh):
    fresh.travel("2026-03-09T23:00Z")
    (fresh.folder / "limits.yaml").write_text(LIMITS)
    fresh.run("apply", "limits.yaml", "--yes")
    api = api_client(fresh.serve().url, fresh.run("key", "add", "agent").stdout.strip())
    names = ["auto", "manual", "monthly"]
    for name in names:
        api.post("/usage", json={"scenario": name, "usage": {"usd": 1}})
        assert api.post("/turns", json={"scenario": name, "run": name}).status_code == 402
    api.post("/usage", json={"scenario": "monthly", "usage": {"usd": 1}})

    fresh.travel("2026-03-10T00:00Z")
    eventually(lambda: api.get("/runs/auto").json()["state"] == "ready")
    assert [api.get(f"/runs/{name}").json()["state"] for name in names[1:]] == ["paused"] * 2
    budgets = api.get("/status").json()["budgets"]
    assert [(b["id"], b["window"]) for b in budgets if b["card"]] == [("monthly", "month")]
