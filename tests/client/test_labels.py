import subprocess

import openai

from budgets.models import Run
from spendgate_client import agent as make_agent
from tests.client.rows import pay, rows
from tests.support.programs import eventually

LABELS = {"customer": "Müller, 100% = Sons"}


def customers():
    return [row.labels.get("customer") for row in rows()]


def test_every_way_to_spend_takes_labels(gate, provider):
    with gate.turn(labels=LABELS) as turn:
        turn.settle(usd=1)
        turn.settle(usd=2)
    gate.record(usd=3, labels=LABELS)
    with openai.OpenAI(**gate.openai(labels=LABELS)) as gpt:
        gpt.chat.completions.create(model="gpt-4o", messages=[{"role": "user", "content": "Hi"}])
    eventually(lambda: customers() == [LABELS["customer"]] * 4)


def test_a_call_adds_to_its_agents_labels_and_a_runner_keeps_them(gate):
    @make_agent(gate=gate, labels={"team": "web"})
    def work(run):
        pay(run)

    work(labels={"customer": "acme"})
    id = work.submit(labels={"customer": "globex"})
    gate.run_ready(work)
    assert customers() == ["acme", "globex"]
    assert Run.objects.get(id=id).labels == {"team": "web", "customer": "globex"}


def test_a_command_takes_labels(env):
    def execute(*labels):
        options = [f"--label={label}" for label in labels]
        command = ["spendgate-exec", *options, "--", "true"]
        return subprocess.run(command, env=env, capture_output=True, text=True)

    assert "as in customer=acme" in execute("acme").stderr
    assert execute("customer=a=b", "team=web").returncode == 0
    assert customers() == ["a=b"]
