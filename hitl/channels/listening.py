"""Every worker runs a listener for each chat service. The one that holds the lease connects."""

import asyncio
import logging
import threading
from abc import ABC, abstractmethod
from contextlib import suppress
from datetime import timedelta
from typing import Protocol

from django.utils import timezone

from budgets.rules.errors import Unavailable
from budgets.rules.names import new_id
from budgets.store.connections import in_thread
from hitl.models import Connection

LEASE = timedelta(seconds=6)

log = logging.getLogger(__name__)


class Session(Protocol):
    """Listens with one token until its task is cancelled."""

    token: str
    task: asyncio.Task[None]
    # Values for the connection's row, such as its error.
    found: dict[str, str]


class Listener(ABC):
    model: type[Connection]

    def __init__(self, stopping: threading.Event, tick_seconds: float) -> None:
        self._stopping = stopping
        self._tick_seconds = tick_seconds
        self._holder = new_id()
        self._session: Session | None = None

    @abstractmethod
    def token(self) -> str:
        """What to connect with. It is empty if nothing is set up. A change starts a new session."""

    @abstractmethod
    def start(self, token: str) -> Session: ...

    def run(self) -> None:
        asyncio.run(self._run())

    async def _run(self) -> None:
        while not self._stopping.is_set():
            try:
                self._listen_with(await in_thread(self._hold_lease))
            except Unavailable:
                self._listen_with("")
            except Exception:
                log.exception("Cannot keep the lease of %s", self.model.__name__)
            await asyncio.to_thread(self._stopping.wait, self._tick_seconds)
        if self._session:
            self._listen_with("")
            held = self.model.objects.filter(holder=self._holder)
            with suppress(Unavailable):
                await in_thread(held.update, leased_until=None)

    def _listen_with(self, token: str) -> None:
        if self._session and (self._session.token != token or self._session.task.done()):
            self._session.task.cancel()
            self._session = None
        if token and not self._session:
            self._session = self.start(token)

    def _hold_lease(self) -> str:
        """Take or renew the lease, and store what the session found. Returns the token if held."""
        if not (token := self.token()):
            return ""
        row, now, session = self.model.objects.get_or_create()[0], timezone.now(), self._session
        if row.has_listener and row.holder != self._holder:
            return ""
        found = dict(session.found) if session and session.token == token else {}
        is_fresh = row.leased_until and now + LEASE / 2 < row.leased_until
        if is_fresh and all(getattr(row, name) == value for name, value in found.items()):
            return token
        unchanged = self.model.objects.filter(holder=row.holder, leased_until=row.leased_until)
        won = unchanged.update(holder=self._holder, leased_until=now + LEASE, **found)
        return token if won else ""
