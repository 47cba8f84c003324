"""Who decided what."""

from django import forms
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from budgets.models import Event, Incident
from spendgate.dashboard.common import paging
from spendgate.dashboard.common.forms import filters_of

EVERYTHING = "all"
CHANNELS = ("dashboard", "telegram", "slack", "terminal", "api", "mcp")


class HistoryFilter(forms.Form):
    type = forms.ChoiceField(
        label="Show",
        choices=[("", "Decisions"), (EVERYTHING, "Every event"), *Event.Type.choices],
        required=False,
    )
    actor = forms.CharField(label="Who", required=False)
    channel = forms.ChoiceField(choices=[("", "Any"), *((c, c) for c in CHANNELS)], required=False)


def told_once(events: QuerySet[Event]) -> QuerySet[Event]:
    """A raise on a card is two events. The raise's own says it all."""
    return events.exclude(type=Event.Type.CARD_CLOSED, data__status=Incident.Status.RAISED)


def history(request: HttpRequest) -> HttpResponse:
    form = HistoryFilter(request.GET)
    filters = filters_of(form)
    events = Event.objects.all()
    # A filter on who or where also gets this, because it has the index of decisions used.
    if list(filters) != ["type"]:
        events = events.exclude(actor="")
    events = events.filter(**{k: v for k, v in filters.items() if (k, v) != ("type", EVERYTHING)})
    page = paging.newest_first(request, events if "type" in filters else told_once(events))
    context = {"form": form, "filters": filters, "page": page, "section": "history"}
    return render(request, "history.html", context)
