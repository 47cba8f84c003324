"""The Celery tasks. The database says what is to be done, so each may be lost or run twice."""

import logging
from typing import Any

from celery import Task, shared_task
from django.db import connection
from kombu.exceptions import OperationalError as BrokerAway

from budgets import retention, upkeep
from budgets.store.connections import DATABASE_AWAY
from hitl.dispatch import dispatch

log = logging.getLogger(__name__)


@shared_task(expires=5)
def sweep() -> None:
    try:
        upkeep.sweep()
        dispatch()
    except DATABASE_AWAY as error:
        connection.close()
        log.error("Cannot sweep: %s", error)


@shared_task(expires=3600)
def prune() -> None:
    retention.prune()


def prompt(task: "Task[..., Any]", *args: object) -> bool:
    """Send a task to the workers. Returns False if the broker is away."""
    try:
        task.apply_async(args, retry=False)
    except BrokerAway:
        return False
    return True
