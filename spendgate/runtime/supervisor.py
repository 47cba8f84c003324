"""Keeps the server's processes running, and replaces them on SIGHUP.

It is uvicorn's supervisor, whose own reload would wait for each old process in turn, and would stop
everything when one process cannot start. It stays small by importing nothing of the application.
"""

import json
import logging
import multiprocessing
import os
import signal
import socket
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from typing import IO

from uvicorn import Config
from uvicorn.supervisors.multiprocess import Multiprocess, Process

from spendgate.runtime import link

# A process that answers no ping for this long is killed and replaced.
SILENT_SECONDS = 20
# A retired process ends by itself. It is killed if it is this much late.
OVERDUE_SECONDS = 30
# The pause after a process that could not start doubles from a second up to this.
LONGEST_PAUSE_SECONDS = 30

log = logging.getLogger(__name__)


class ServerProcess(Process):
    """Runs this same command again, with whatever code is installed by now."""

    def __init__(
        self, supervisor: "Supervisor", number: int, shared_memory: IO[bytes], beside: str
    ) -> None:
        super().__init__(supervisor.config, supervisor.sockets)
        self.number, self.shared_memory, self.release = number, shared_memory, ""
        # How long its place was left empty before it started.
        self.pause = 0
        self.ended_at: float | None = None
        files = [each.fileno() for each in (supervisor.sockets[0], self.child_conn, shared_memory)]
        place = link.Place(files[0], files[1], files[2], number, beside)
        # Uvicorn's way would pickle this release's objects for the next, and add a third process.
        self.process = multiprocessing.get_context("fork").Process(  # type: ignore[assignment]
            target=_run_again, args=[place]
        )
        self.start()
        self.child_conn.close()

    def is_ready(self, timeout: float = 5) -> bool:
        return self.ping(timeout) and bool(self.release)

    def ping(self, timeout: float = 5) -> bool:
        answer = self._healthcheck(timeout)
        self.release = str(answer or self.release)
        return answer is not None

    def retire(self) -> None:
        with suppress(OSError):
            self.parent_conn.send(link.RETIRE)


def _run_again(place: link.Place) -> None:
    for file in (place.listener, place.pipe, place.shared_memory):
        os.set_inheritable(file, True)
    # It is for the supervisor, also when it is sent to every process of the service.
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    os.environ[link.VARIABLE] = json.dumps(asdict(place))
    os.execv(sys.executable, [sys.executable, *sys.orig_argv[1:]])


class Supervisor(Multiprocess):
    processes: list[ServerProcess]  # type: ignore[assignment]

    def __init__(
        self, listener: socket.socket, count: int, drain_seconds: int, on_start: Callable[[], None]
    ) -> None:
        super().__init__(Config("", workers=count, log_config=None), [listener])
        self.has_failed = False
        self._drain_seconds, self._on_start = drain_seconds, on_start
        # Those that only finish their calls, and when each is overdue.
        self._retired: dict[ServerProcess, float] = {}
        self._had_terminal = os.isatty(sys.stdout.fileno())

    def init_processes(self) -> None:
        if self._take_over():
            self._on_start()
        elif not self._is_stopping():
            # The process has said why.
            self.has_failed = True
            self.should_exit.set()

    def handle_hup(self) -> None:
        if self._had_terminal and not os.isatty(sys.stdout.fileno()):
            # Nobody asked for a reload: its terminal was closed.
            self.should_exit.set()
        elif self._take_over():
            log.info("Reloaded. Spendgate %s serves.", self.processes[0].release)
        elif not self._is_stopping():
            log.error("The reload failed, because a new process could not start. The old go on.")

    def handle_ttin(self) -> None:
        """Their number is fixed, because they divide the memory quotas."""

    handle_ttou = handle_ttin

    def keep_subprocess_alive(self) -> None:
        for process in list(self.processes):
            if not process.is_alive(SILENT_SECONDS) and not self._is_stopping():
                self._replace(process)
        for process, overdue_at in list(self._retired.items()):
            if process.exitcode is not None:
                del self._retired[process]
            elif time.monotonic() > overdue_at:
                process.kill()

    def terminate_all(self) -> None:
        # With the port closed here too, callers are refused at once, and a new server can take it.
        self.sockets[0].close()
        self.processes += self._retired
        super().terminate_all()

    def _replace(self, process: ServerProcess) -> None:
        """At once if it has served. If it never came to, the next waits longer than it did."""
        pause = 0 if process.release else min(2 * process.pause or 1, LONGEST_PAUSE_SECONDS)
        if process.ended_at is None:
            process.kill()
            process.process.join()
            process.ended_at = time.monotonic()
            message = "Process %s has ended or hung, so another takes its place%s."
            log.error(message, process.pid, f" in {pause} s" if pause else "")
        if time.monotonic() >= process.ended_at + pause:
            new = self.processes[process.number] = self._start(
                process.number, process.shared_memory
            )
            new.pause = pause

    def _take_over(self) -> bool:
        """Start new processes. Retire the old ones if all of these come to serve, or else these."""
        shared_memory = _new_shared_memory()
        # The first goes alone, so that one migrates, and one says what is wrong.
        new = [self._start(0, shared_memory)]
        if succeeded := self._come_to_serve(new):
            new += [self._start(number, shared_memory) for number in range(1, self.processes_num)]
            succeeded = self._come_to_serve(new)
        self.processes, leaving = (new, self.processes) if succeeded else (self.processes, new)
        for process in leaving:
            process.retire()
            self._retired[process] = time.monotonic() + self._drain_seconds + OVERDUE_SECONDS
        return succeeded

    def _start(self, number: int, shared_memory: IO[bytes]) -> ServerProcess:
        beside = self.processes[0].release if self.processes else ""
        return ServerProcess(self, number, shared_memory, beside)

    def _come_to_serve(self, new: list[ServerProcess]) -> bool:
        """There is no time limit, because a migration can take long."""
        while not all(process.is_ready(1) for process in new):
            if self._is_stopping() or any(process.exitcode is not None for process in new):
                return False
            self.keep_subprocess_alive()
            time.sleep(0.05)
        return True

    def _is_stopping(self) -> bool:
        signalled = {signal.SIGINT, signal.SIGTERM}.intersection(self.signal_queue)
        return bool(signalled) or self.should_exit.is_set()


def _new_shared_memory() -> IO[bytes]:
    # Where it can be, it is off the disk: on a full one, a write to mapped memory kills a process.
    # Conda's builds of Python lack this function on Linux too.
    if hasattr(os, "memfd_create"):
        return os.fdopen(os.memfd_create("spendgate"), "r+b")
    return tempfile.TemporaryFile()
