"""What stands around every page: the count of what waits, and the banners."""

from functools import cache
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from budgets.models import Run
from hitl.approvals import card_view
from hitl.outbox import health

MOST_COUNTED = 999


def context(request: HttpRequest) -> dict[str, Any]:
    """A template calls these only if it shows them."""

    def problems() -> list[str]:
        is_owner = getattr(request.user, "is_owner", False)
        return health.problems() if is_owner else health.problems_for_viewers()

    return {"demo": settings.DEMO, "waiting": cache(waiting), "health_problems": problems}


def waiting() -> str:
    """How many cards and paused runs wait. Empty if none does."""
    waits = (card_view.pending().order_by(), Run.objects.filter(state=Run.State.PAUSED))
    count = sum(rows.values("pk")[: MOST_COUNTED + 1].count() for rows in waits)
    return f"{MOST_COUNTED}+" if count > MOST_COUNTED else str(count or "")


def count(request: HttpRequest) -> HttpResponse:
    return render(request, "parts/count.html")
