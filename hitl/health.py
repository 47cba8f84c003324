"""What is wrong at present with the worker, Telegram and the deliveries, in plain sentences."""

from collections.abc import Iterator
from datetime import timedelta

from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from budgets.times import about
from hitl.models import Bot, Cursor, Delivery, Outbox

SILENCE = timedelta(minutes=1)


def problems() -> list[str]:
    """Empty when all is well. The sentences hold no secret, and need escaping like any name."""
    return [*_worker(), *telegram_problems(), *_failing(Outbox.objects.filter(chat=None))]


def telegram_problems() -> list[str]:
    return [*_poller(), *_failing(Outbox.objects.filter(route=None))]


def _worker() -> Iterator[str]:
    swept_at = Cursor.objects.values_list("swept_at", flat=True).first()
    if swept_at is None or timezone.now() - swept_at > SILENCE:
        since = f"for {about(timezone.now() - swept_at)}" if swept_at else "yet"
        yield (
            f"No worker has run {since}, so no card is raised or sent. "
            "Start spendgate serve, or with Redis, spendgate worker."
        )


def _poller() -> Iterator[str]:
    if (bot := Bot.objects.first()) and bot.error:
        yield f"Taps and commands on Telegram are not being read. {bot.error}"


def _failing(outboxes: QuerySet[Outbox]) -> Iterator[str]:
    failed = Delivery.objects.filter(outbox=OuterRef("pk"), state=Delivery.State.FAILED)
    for outbox in outboxes.select_related("route").annotate(gave_up=Exists(failed)).order_by("id"):
        place = f'route "{outbox.route.name}"' if outbox.route else f"Telegram chat {outbox.chat}"
        if outbox.is_failing:
            yield f"Deliveries to {place} are failing. {outbox.last_error}"
        elif outbox.gave_up:
            yield f"Some deliveries to {place} have failed. Retry or discard them in Settings."
