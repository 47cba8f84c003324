"""Renews leases, and sends reports that are late. It is a thread even for async callers, so that
a blocked event loop does not lose a lease."""

import atexit
import logging
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from spendgate_client._errors import SpendgateError, Unavailable
from spendgate_client._http import Http, Request

RETRY_SECONDS = 0.5

log = logging.getLogger("spendgate")


@dataclass(eq=False)
class _Job:
    request: Request
    due: float
    # None for a report, which is sent once.
    repeat_seconds: float | None = None


class BackgroundSender:
    def __init__(self, http: Http) -> None:
        self._http = http
        self._pid = os.getpid()
        self._jobs: set[_Job] = set()
        self._changed = threading.Condition()
        self._is_working = False

    @property
    def belongs_to_parent_process(self) -> bool:
        """True after a fork, which copies the parent's jobs but not the thread."""
        return self._pid != os.getpid()

    @contextmanager
    def renewing(self, renewal: Request, ttl: float) -> Iterator[None]:
        job = self._add(_Job(renewal, time.monotonic() + ttl / 3, ttl / 3))
        try:
            yield
        finally:
            self._remove(job)

    def send_later(self, report: Request) -> None:
        self._add(_Job(report, time.monotonic()))

    def _add(self, job: _Job) -> _Job:
        with self._changed:
            self._jobs.add(job)
            self._changed.notify()
            if not self._is_working:
                self._is_working = True
                _busy_senders.add(self)
                threading.Thread(target=self._work, name="spendgate", daemon=True).start()
        return job

    def _remove(self, job: _Job) -> None:
        with self._changed:
            self._jobs.discard(job)

    def _work(self) -> None:
        while job := self._next():
            try:
                self._send(job)
            except Exception:
                # The server is away, so the other jobs would fail too. They get the next try.
                job.due = time.monotonic()
                time.sleep(RETRY_SECONDS)

    def _next(self) -> _Job | None:
        with self._changed:
            while self._jobs:
                job = min(self._jobs, key=lambda job: job.due)
                if (seconds := job.due - time.monotonic()) <= 0:
                    return job
                self._changed.wait(seconds)
            self._is_working = False
            _busy_senders.discard(self)
            return None

    def _send(self, job: _Job) -> None:
        try:
            self._http.send(job.request)
        except Unavailable:
            raise
        except SpendgateError as error:
            # Two errors are expected: a renewal of a lease that has ended, and the voiding of a
            # turn that was never admitted.
            if not job.repeat_seconds and not job.request.path.endswith("/void"):
                log.error("Spendgate did not take %s: %s", job.request, error)
        else:
            if job.repeat_seconds:
                job.due = time.monotonic() + job.repeat_seconds
                return
        self._remove(job)

    def flush(self) -> None:
        """The last try, as the process ends. Spend that stays unsent is logged, to send by hand."""
        with self._changed:
            reports = [job for job in self._jobs if not job.repeat_seconds]
        try:
            while reports:
                self._send(reports[-1])
                reports.pop()
        except Unavailable:
            for job in reports:
                if job.request.path.endswith(("/settle", "/usage")):
                    log.error("Spendgate never got this spend: %s", job.request)


_busy_senders: set[BackgroundSender] = set()


@atexit.register
def _flush_all() -> None:
    for sender in list(_busy_senders):
        if not sender.belongs_to_parent_process:
            sender.flush()
