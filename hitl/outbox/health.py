"""What is wrong at present with the worker, Telegram and the deliveries, in plain sentences."""

from collections.abc import Iterator
from datetime import timedelta

from django.db.models import Exists, OuterRef
from django.utils import timezone

from budgets.rules.time_text import about
from hitl.channels.telegram import chats
from hitl.models import Bot, Cursor, Delivery, Outbox

SILENCE = timedelta(minutes=1)


def problems() -> list[str]:
    """Empty when all is well. The sentences hold no secret, and need escaping like any name."""
    return [*_worker(), *_poller(), *_outboxes()]


def _worker() -> Iterator[str]:
    swept_at = Cursor.objects.values_list("swept_at", flat=True).first()
    if swept_at is None or timezone.now() - swept_at > SILENCE:
        since = f"for {about(timezone.now() - swept_at)}" if swept_at else "yet"
        yield (
            f"No worker has run {since}, so no card is raised or sent. "
            "Start spendgate serve, or with Redis, spendgate worker."
        )


def _poller() -> Iterator[str]:
    bot = Bot.objects.defer("handled").first()
    if bot and bot.is_polled:
        if bot.error:
            yield f"Taps and commands on Telegram are not being read. {bot.error}"
        elif chats.for_cards() is None:
            yield "No card goes to Telegram until the primary owner links their account."


def _outboxes() -> Iterator[str]:
    own = Delivery.objects.filter(outbox=OuterRef("pk"))
    outboxes = Outbox.objects.select_related("route").annotate(
        has_waiting=Exists(own.filter(state=Delivery.State.WAITING)),
        has_failed=Exists(own.filter(state=Delivery.State.FAILED)),
    )
    for outbox in outboxes.order_by("id"):
        place = f'route "{outbox.route.name}"' if outbox.route else f"Telegram chat {outbox.chat}"
        if outbox.has_failed or (outbox.has_waiting and outbox.failures):
            verb = "have failed" if outbox.has_failed else "are failing"
            yield f"Deliveries to {place} {verb}. {outbox.last_error}"
