"""The check that a load balancer makes."""

import time
from typing import Literal

from fastapi import APIRouter
from pydantic import BaseModel

from budgets.rules.errors import Unavailable
from budgets.rules.names import new_id
from budgets.store.connections import in_thread
from budgets.store.transaction import Transaction, read
from budgets.store.writer import Command, writer
from spendgate.api.routing import Route
from spendgate.api.shapes import ERRORS

# A small trial write can succeed where real ones fail, so a failure counts for at least this long.
RETRY_SECONDS = 5

router = APIRouter(tags=["status"], route_class=Route, responses=ERRORS)


class HealthOut(BaseModel):
    status: Literal["ok"]


@router.get("/healthz", response_model=HealthOut)
async def check_health() -> dict[str, str]:
    """200 while the database answers and takes writes. It needs no key."""
    await in_thread(read)
    if writer.failed_at is not None:
        if time.monotonic() - writer.failed_at < RETRY_SECONDS:
            raise Unavailable("The database cannot be written to.")
        # A balancer sends no work to an unhealthy server, so no other write would show a recovery.
        await writer.submit(Command(_write_something))
    return {"status": "ok"}


def _write_something(tx: Transaction) -> None:
    """A new stamp only makes each process read its cached rows again."""
    tx.brain.stamp = new_id()
    tx.save_brain()
