"""The ledger's rows: finding them, exporting them, and correcting one."""

from datetime import UTC, date, datetime, time, timedelta
from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST

from budgets.controls import corrections
from budgets.models import Entry
from budgets.rules.actors import Actor
from budgets.rules.amounts import read_typed, show
from budgets.rules.errors import Invalid, at_field
from budgets.rules.names import MAX_ID, MAX_NOTE, clean_name, clean_note
from budgets.store.transaction import locked
from spendgate.dashboard.common.access import owners_only
from spendgate.dashboard.common.forms import errors_on
from spendgate.dashboard.common.paging import newest_first
from spendgate.dashboard.money import spreadsheet

NAMES = ("role", "scenario", "model", "run")
SHOWN = {
    "metered": Q(subscription=False),
    "subscription": Q(subscription=True),
    "estimates": Q(estimate=True),
    "corrections": Q(source=Entry.Source.CORRECTION),
}
MOST_CORRECTIONS = 50


class DayField(forms.DateField):
    widget = forms.TextInput({"type": "date"})
    default_error_messages = {"invalid": "Write a date like 2026-03-09."}

    def to_python(self, value: Any) -> date | None:
        day = super().to_python(value)
        if day and not 2000 <= day.year < 3000:
            raise forms.ValidationError(self.error_messages["invalid"])
        return day


class Filters(forms.Form):
    role = forms.CharField(required=False)
    scenario = forms.CharField(required=False)
    model = forms.CharField(required=False)
    run = forms.CharField(required=False)
    since = DayField(label="From", required=False, input_formats=["%Y-%m-%d"])
    until = DayField(label="To", required=False, input_formats=["%Y-%m-%d"])
    show = forms.ChoiceField(
        choices=[("", "All rows"), *((kind, kind.capitalize()) for kind in SHOWN)], required=False
    )

    def rows(self) -> QuerySet[Entry]:
        given = self.cleaned_data
        rows = Entry.objects.filter(SHOWN.get(given["show"], Q()))
        for field in NAMES:
            if given[field]:
                with at_field(field):
                    rows = rows.filter(**{field: clean_name(given[field], MAX_ID)})
        since, until = given["since"], given["until"]
        if since and until and until < since:
            raise Invalid("must not be before the first day", field="until")
        rows = rows.filter(at__gte=_midnight(since)) if since else rows
        return rows.filter(at__lt=_midnight(until + timedelta(days=1))) if until else rows


class Correction(forms.Form):
    amount = forms.CharField(
        label="What it really cost", max_length=64, widget=forms.TextInput({"autocomplete": "off"})
    )
    note = forms.CharField(label="Why", max_length=MAX_NOTE, required=False)


def page(request: HttpRequest) -> HttpResponse:
    form = Filters(request.GET)
    rows = _matching(form)
    context = {
        "section": "spend",
        "form": form,
        "page": None if rows is None else newest_first(request, rows, "at"),
    }
    return render(request, "money/ledger.html", context, status=400 if rows is None else 200)


def export(request: HttpRequest) -> HttpResponse | StreamingHttpResponse:
    rows = _matching(Filters(request.GET))
    if rows is None:
        return page(request)
    name = f"spendgate-ledger-{timezone.localdate()}.csv"
    return StreamingHttpResponse(
        spreadsheet.lines(rows, timezone.get_current_timezone()),
        content_type="text/csv; charset=utf-8",
        headers={"Content-Disposition": f'attachment; filename="{name}"'},
    )


def entry(request: HttpRequest, id: int) -> HttpResponse:
    return _show(request, id, Correction())


@require_POST
@owners_only
def correct(request: HttpRequest, actor: Actor, id: int) -> HttpResponse:
    form = Correction(request.POST)
    if form.is_valid():
        with errors_on(form):
            with at_field("amount"):
                price, is_increase = read_typed(form.cleaned_data["amount"])
                if is_increase:
                    raise Invalid("give the whole cost, not what to add")
            with locked() as tx:
                corrections.correct(tx, actor, id, price, clean_note(form.cleaned_data["note"]))
            messages.success(request, f"The row now comes to {show(price, exact=True)}.")
            return redirect("entry", id=id)
    return _show(request, id, form)


def _matching(form: Filters) -> QuerySet[Entry] | None:
    if form.is_valid():
        with errors_on(form):
            return form.rows()
    return None


def _midnight(day: date) -> datetime:
    return datetime.combine(day, time(), timezone.get_current_timezone()).astimezone(UTC)


def _show(request: HttpRequest, id: int, form: Correction) -> HttpResponse:
    row = get_object_or_404(Entry, id=id)
    context = {
        "section": "spend",
        "entry": row,
        "net": corrections.net_price(row),
        "corrections": Entry.objects.filter(corrects=id).order_by("-id")[:MOST_CORRECTIONS],
        "form": form,
    }
    return render(request, "money/entry.html", context)
