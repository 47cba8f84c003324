"""The real `spendgate` command, as processes on one data folder."""

import os
import re
import subprocess
import sys
from pathlib import Path

import httpx

from tests.support.programs import eventually

ROOT = Path(__file__).parents[2]
NOWHERE = "http://127.0.0.1:9"
# Servers here speak plain HTTP, and loading certificates would take longer than most tests.
PLAIN = {"timeout": 60, "trust_env": False, "verify": False}


def api_client(url, token):
    headers = {"Authorization": f"Bearer {token}"}
    return httpx.Client(base_url=f"{url}/api/v1", headers=headers, **PLAIN)


class Process:
    def __init__(self, command, env, log):
        self.log = log
        with log.open("w") as output:
            self.popen = subprocess.Popen(
                command, env=env, cwd=log.parent, stdout=output, stderr=output
            )

    @property
    def output(self):
        return self.log.read_text()

    def wait_for(self, pattern):
        def found():
            assert self.popen.poll() is None, self.output
            return re.search(pattern, self.output)

        return eventually(found, 60)

    def kill(self):
        self.popen.kill()
        self.popen.wait()


class Installation:
    """Its processes get these settings and no others. Outside services lead nowhere."""

    def __init__(self, folder, **settings):
        self.folder = Path(folder)
        self.processes = []
        self.command = [sys.executable, "-m", "spendgate"]
        self.env = {
            "PATH": os.environ["PATH"],
            "PYTHONPATH": str(ROOT),
            "PYTHONUTF8": "1",
            "SPENDGATE_DATA": str(self.folder / "data"),
            "TELEGRAM_API_URL": NOWHERE,
            "SLACK_API_URL": NOWHERE,
            "SPENDGATE_OPENAI_URL": f"{NOWHERE}/v1",
            "SPENDGATE_ANTHROPIC_URL": NOWHERE,
            "SPENDGATE_PRICES_URL": NOWHERE,
            **{name: str(value) for name, value in settings.items()},
        }

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self.processes:
            process.kill()

    def run(self, *arguments, input="", check=True, **settings):
        command, env = [*self.command, *map(str, arguments)], self.env | settings
        done = subprocess.run(
            command, env=env, cwd=self.folder, input=input, capture_output=True, text=True
        )
        assert not (check and done.returncode), done.stdout + done.stderr
        return done

    def start(self, *arguments):
        log = self.folder / f"{arguments[0]}-{len(self.processes)}.log"
        self.processes.append(Process([*self.command, *map(str, arguments)], self.env, log))
        return self.processes[-1]

    def serve(self, port=0, command="serve"):
        server = self.start(command, "--port", port)
        server.url = server.wait_for(r"Listening on (http://\S+)")[1]
        assert httpx.get(f"{server.url}/healthz", **PLAIN).is_success
        return server

    def worker(self):
        worker = self.start("worker")
        worker.wait_for("The worker is running")
        return worker

    def travel(self, to):
        """Set the clock of its processes. Call it once before starting the first."""
        clock = self.folder / "clock"
        clock.write_text(to)
        self.command = [sys.executable, "-m", "tests.support.clocked"]
        self.env["TEST_CLOCK"] = str(clock)
        for process in self.processes:
            if process.popen.poll() is None:
                shown = clock.with_suffix(f".{process.popen.pid}")
                eventually(lambda shown=shown: shown.read_text() == to, ignoring=OSError)
