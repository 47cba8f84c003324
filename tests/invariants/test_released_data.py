"""Data that the released commit wrote opens whole. `released_data/make.py` says what is in it."""

import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from itertools import groupby
from pathlib import Path

import httpx
import psycopg
import pytest

from tests.invariants.released_data.figures import MADE_AT
from tests.support.cast import PASSWORD
from tests.support.installation import PLAIN, ROOT, api_client
from tests.support.programs import eventually
from tests.support.telegram import FakeTelegram, Sent

DATA = Path(__file__).with_name("released_data")
DUMP = (DATA / "data.sql").read_text()
FIGURES = json.loads((DATA / "figures.json").read_text())
OUTSIDE = json.loads((DATA / "outside.json").read_text())
TOKENS = OUTSIDE["tokens"]

# PostgreSQL gets the released schema from the released migrations, which never change.
RELEASED_SCHEMA = """
import django; django.setup()
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
MigrationExecutor(connection).migrate([("budgets", "0001_initial"), ("hitl", "0001_initial")])
"""

CORRECT_AN_OLD_ROW = f"""
import django, time_machine; django.setup()
from budgets.controls import corrections
from budgets.models import Entry
from tests.invariants.released_data.figures import at
from tests.support.cast import as_owner, budget
time_machine.travel(at("{MADE_AT}")).start()
as_owner(corrections.correct, Entry.objects.get(report="mistake").id, 50 * 10**9, "")
print(budget("role narrator month")["spent"], budget("brain month")["spent"])
"""


def run_python(installation, *arguments):
    env = installation.env | {"DJANGO_SETTINGS_MODULE": "spendgate.settings"}
    done = subprocess.run([sys.executable, *arguments], env=env, cwd=ROOT, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout


def copy_to_postgres(url):
    with closing(sqlite3.connect(":memory:")) as old, psycopg.connect(url) as new:
        old.executescript(DUMP)
        new.execute("SET TIME ZONE UTC")
        ours = "name LIKE 'budgets%' OR name LIKE 'hitl%'"
        tables = old.execute(f"SELECT name FROM sqlite_master WHERE type = 'table' AND ({ours})")
        for (table,) in tables.fetchall():
            rows = old.execute(f"SELECT * FROM {table}")
            columns = ", ".join(f'"{column[0]}"' for column in rows.description)
            with new.cursor().copy(f"COPY {table} ({columns}) FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
        for table, last in old.execute(f"SELECT * FROM sqlite_sequence WHERE seq AND ({ours})"):
            new.execute("SELECT setval(pg_get_serial_sequence(%s, 'id'), %s)", [table, last])


@pytest.fixture
def released(fresh):
    """An installation that holds the released data, and has not been started since."""
    if url := fresh.env.get("DATABASE_URL"):
        run_python(fresh, "-c", RELEASED_SCHEMA)
        copy_to_postgres(url)
    else:
        folder = Path(fresh.env["SPENDGATE_DATA"])
        folder.mkdir()
        with closing(sqlite3.connect(folder / "spendgate.sqlite3")) as file:
            file.executescript(f"PRAGMA synchronous = OFF; {DUMP}")
    fresh.travel(MADE_AT)
    return fresh


def _steps(points):
    return [point for point, _ in groupby(points)]


def test_every_figure_is_what_the_release_reported(released):
    report = released.run("doctor").stdout
    assert "Totals: every total matches the ledger" in report
    assert "Paused runs: 2 to look at" in report
    module = "tests.invariants.released_data.figures"
    found = json.loads(run_python(released, "-m", module, TOKENS["fleet"]))
    # Answers may have gained fields since, and the metrics more series.
    found["metrics"] = {name: found["metrics"].get(name) for name in FIGURES["metrics"]}
    for section in ("status", "runs"):
        for name, recorded in FIGURES[section].items():
            found[section][name] = {field: found[section][name][field] for field in recorded}
    # After the change of zone, the released charts had one slice more than there were days.
    lines = {name: _steps(points) for name, points in found.pop("timelines").items()}
    assert lines == {name: _steps(points) for name, points in FIGURES["timelines"].items()}
    for section in FIGURES.keys() - {"timelines"}:
        recorded = FIGURES[section]
        assert found[section] == recorded, section

    # The narrator's `from_now` limit began after that row, so it leaves the correction out too.
    assert run_python(released, "-c", CORRECT_AN_OLD_ROW).split() == [b"1.00", b"60.45"]


def spent(api, role, window="day"):
    entries = api.get("/status", params={"scope": "role", "id": role}).json()["budgets"]
    [entry] = [entry for entry in entries if entry["window"] == window]
    return entry["spent"], entry["reserved"], entry["limit"]


def go_on_with_turns(api):
    for path, body in OUTSIDE["repeats"].values():
        assert api.post(path, json=body).is_success, path
    assert spent(api, "coder") == ("1.75", "3.00", "10.00")
    assert spent(api, "narrator", "month") == ("1.00", "0.00", "7.50")
    # The first two belong to an earlier day, and one of those takes back its estimate.
    for turn, usd in (("late", "0.10"), ("overnight", 3), ("child", "0.50"), ("open", 1)):
        assert api.post(f"/turns/{turn}/settle", json={"usage": {"usd": usd}}).is_success
    session = {"role": "coder", "session": "main", "usage": {"usd": 2}}
    assert api.post("/usage", json=session).json()["cost"]["usd"] == "0.50"
    assert spent(api, "coder") == ("3.75", "0.00", "10.00")
    [month, total] = api.get("/status", params={"scope": "brain"}).json()["budgets"]
    assert (month["spent"], total["spent"], total["reserved"]) == ("13.35", "35.850000001", "0.00")


def go_on_with_cards(api, telegram):
    refusal = api.post("/turns", json={"role": "писатель", "reserve": {"usd": 11}}).json()
    assert refusal["error"]["budgets"][0]["card"]["status"] == "cancelled"
    telegram.tap(telegram.wait_for("A deadline"), "Approve")
    assert spent(api, "coder")[2] == "25.00"
    telegram.wait_for("Approved: the daily budget of role coder")
    telegram.wait_for("The key that asked has been revoked")
    telegram.tap(telegram.wait_for("Run paused of scenario news"), "×2")
    eventually(lambda: api.get("/runs/paused").json()["state"] == "ready")


def go_on_with_runs(api, writer):
    ready = writer.get("/runs", params={"state": "ready"}).json()["runs"]
    assert {run["id"] for run in ready} == {"paused", "submitted"}
    assert writer.post("/runs/submitted/take-up").json()["input"] == [1, 2]
    assert writer.post("/runs/paused/take-up").json()["input"] == {"topic": "rain"}
    steps = writer.get("/runs/paused/steps").json()["steps"]
    assert steps == [{"name": "draft", "result": "It rained.\0"}]
    turn = writer.post("/turns", json={"run": "paused", "reserve": {"usd": 2}}).json()
    assert turn["input"] == ["Add the wind."]

    past_its_cap = {"role": "coder", "run": "released", "reserve": {"usd": 2}}
    assert [api.post("/turns", json=past_its_cap).status_code for _ in range(2)] == [201, 402]
    assert api.post("/turns", json={"run": "frozen"}).json()["error"]["category"] == "frozen"


def sign_in(url):
    with httpx.Client(base_url=url, **PLAIN) as browser:
        form = {"csrfmiddlewaretoken": browser.get("/sign-in").cookies["spendgate_csrf"]}
        form |= {"username": "owner", "password": PASSWORD}
        assert "Sign out" in browser.post("/sign-in", data=form, follow_redirects=True).text


def test_its_turns_cards_runs_keys_and_people_go_on(released):
    with FakeTelegram() as telegram:
        telegram.messages += [Sent(**message) for message in OUTSIDE["telegram"].values()]
        released.env |= telegram.settings
        server = released.serve()
        api, writer, revoked = (api_client(server.url, token) for token in TOKENS.values())
        with api, writer, revoked:
            assert revoked.get("/status").status_code == 401
            go_on_with_turns(api)
            go_on_with_cards(api, telegram)
            go_on_with_runs(api, writer)
        sign_in(server.url)
    assert "Totals: every total matches the ledger" in released.run("doctor").stdout
    assert "Traceback" not in server.output
