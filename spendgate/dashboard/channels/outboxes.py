"""What the Telegram and routes pages share: how deliveries fare, and what to do about it."""

import time
from typing import NamedTuple

from django.http import HttpRequest
from django.shortcuts import get_object_or_404

from budgets.rules.actors import Actor
from budgets.rules.errors import Rejected
from hitl.models import Delivery, Outbox
from hitl.outbox import deliveries
from hitl.outbox.deliveries import State
from spendgate.dashboard.common.access import change

TEST_SECONDS = 5


class Report(NamedTuple):
    outbox: Outbox
    waiting: int
    failed: int


def report(outbox: Outbox) -> Report:
    counts = (outbox.delivery_set.filter(state=s).count() for s in (State.WAITING, State.FAILED))
    return Report(outbox, *counts)


def send_test(outbox: Outbox) -> str:
    """A worker sends it, as it would any other. This waits a little for the outcome."""
    _check_enabled(outbox)
    test: Delivery | None = deliveries.queue_test(outbox)
    deadline = time.monotonic() + TEST_SECONDS
    while test and test.state == State.WAITING and time.monotonic() < deadline:
        time.sleep(0.1)
        test = Delivery.objects.filter(id=test.id).first()
    if test and test.state == State.WAITING:
        return "The test has not arrived yet. Load this page again to see how it went."
    if test and test.state == State.SENT:
        return "The test was delivered."
    raise Rejected("conflict", f"The test was not delivered. {test.error if test else ''}")


@change
def retry(request: HttpRequest, actor: Actor, id: int) -> str:
    outbox = get_object_or_404(Outbox, id=id)
    _check_enabled(outbox)
    return f"Messages to be tried again now: {deliveries.retry(outbox):,}."


@change
def discard(request: HttpRequest, actor: Actor, id: int) -> str:
    return f"Messages discarded: {deliveries.discard(get_object_or_404(Outbox, id=id)):,}."


def _check_enabled(outbox: Outbox) -> None:
    if outbox.route and not outbox.route.enabled:
        raise Rejected("conflict", "This route is switched off. Switch it on first.")
