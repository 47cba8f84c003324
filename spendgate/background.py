"""The threads behind the doors: the Celery worker, and the clock that prompts its sweeps."""

import logging
import threading
import time

from django.db import close_old_connections

from budgets.store.book import event_listeners
from hitl import tasks
from spendgate.celery import app

SWEEP_SECONDS = 0.4
PRUNE_SECONDS = 3600
# Events that come closer together than this share one sweep.
NUDGE_GAP_SECONDS = 0.1
WORKER_THREADS = 6

log = logging.getLogger(__name__)


class Background:
    """Every process prompts a sweep when it has written events. One that `works` does the rest."""

    def __init__(self, *, works: bool) -> None:
        self._works = works
        self._nudged = threading.Event()
        self._stopping = threading.Event()

    def start(self) -> None:
        event_listeners.append(self._nudged.set)
        jobs = [self._prompt_sweeps, *([self._run_worker] if self._works else [])]
        for job in jobs:
            threading.Thread(target=job, name=job.__name__.strip("_"), daemon=True).start()

    def stop(self) -> None:
        """Whatever a task leaves undone is still in the database for the next sweep."""
        self._stopping.set()
        event_listeners.remove(self._nudged.set)

    def _run_worker(self) -> None:
        app.WorkController(
            pool_cls="threads",
            concurrency=WORKER_THREADS,
            use_eventloop=False,
            without_gossip=True,
            without_heartbeat=True,
            without_mingle=True,
        ).start()

    def _prompt_sweeps(self) -> None:
        prune_at = time.monotonic() + 60
        while not self._stopping.wait(NUDGE_GAP_SECONDS):
            self._nudged.wait(SWEEP_SECONDS - NUDGE_GAP_SECONDS if self._works else None)
            self._nudged.clear()
            try:
                if not tasks.prompt(tasks.sweep) and self._works:
                    # With the broker away, cards are still raised and leases still end.
                    close_old_connections()
                    tasks.sweep()
                if self._works and time.monotonic() > prune_at and tasks.prompt(tasks.prune):
                    prune_at = time.monotonic() + PRUNE_SECONDS
            except Exception:
                log.exception("Cannot prompt a sweep")
