"""The filters of the ledger and its export. A part of a name will do, in either case."""

from dataclasses import dataclass, field
from datetime import date
from typing import Any

from django import forms
from django.db.models import Q, QuerySet

from budgets.models import Entry, Period
from budgets.reports import corrected_costs, known_names, label_sets
from budgets.reports.days import DAY, Days
from budgets.rules.errors import Invalid, at_field
from budgets.rules.names import MAX_ID, clean_name
from budgets.store.transaction import Transaction
from spendgate.dashboard.money import query

SHOWN = {
    "metered": Q(subscription=False),
    "subscription": Q(subscription=True),
    "estimates": corrected_costs.still_estimates(),
    "corrections": corrected_costs.IS_CORRECTION,
}


class DayField(forms.DateField):
    widget = forms.TextInput({"type": "date"})
    default_error_messages = {"invalid": "Write a date like 2026-03-09."}

    def to_python(self, value: Any) -> date | None:
        day = super().to_python(value)
        if day and not 2000 <= day.year < 3000:
            raise forms.ValidationError(self.error_messages["invalid"])
        return day


@dataclass
class Selection:
    """The rows that the filters select."""

    by_column: Q
    labels: dict[str, list[str]] = field(default_factory=dict)
    period: Period | None = None
    # The names that were found for a text that was not a whole name, by what they are names of.
    guessed: dict[str, list[str]] = field(default_factory=dict)

    def rows(self) -> QuerySet[Entry]:
        return Entry.objects.filter(self.by_column, label_sets.by_index(self.labels))

    def rows_by_time(self) -> QuerySet[Entry]:
        """The same rows, for when there are very many and they are read in order of time."""
        return Entry.objects.filter(self.by_column, label_sets.row_by_row(self.labels))

    def names_for(self, dimension: str, text: str) -> list[str]:
        found = known_names.matching(dimension, text)
        if found and found != [text]:
            self.guessed[dimension] = found
        return found or [text]


class Filters(forms.Form):
    role = forms.CharField(required=False)
    scenario = forms.CharField(required=False)
    model = forms.CharField(required=False)
    run = forms.CharField(required=False)
    # It may be given several times. The template draws the earlier ones as chips.
    label = forms.CharField(
        required=False, widget=forms.TextInput({"placeholder": "customer=acme"})
    )
    since = DayField(label="From", required=False, input_formats=["%Y-%m-%d"])
    until = DayField(label="To", required=False, input_formats=["%Y-%m-%d"])
    show = forms.ChoiceField(
        choices=[("", "All rows"), *((kind, kind.capitalize()) for kind in SHOWN)], required=False
    )
    sort = forms.ChoiceField(
        label="Order", choices=[("", "Newest first"), ("cost", "Costliest first")], required=False
    )
    period = forms.CharField(required=False, widget=forms.HiddenInput)

    def selection(self, tx: Transaction, labels: list[str]) -> Selection:
        given = self.cleaned_data
        selected = Selection(SHOWN.get(given["show"], Q()) & self._dates(tx))
        for name, value in query.labels(labels).items():
            selected.labels[name] = selected.names_for(name, value)
        for column in ("role", "scenario", "run", "model"):
            if given[column]:
                with at_field(column):
                    _select_by_name(selected, column, clean_name(given[column], MAX_ID))
        if given["period"]:
            period = selected.period = query.period(tx, given["period"])
            selected.by_column &= Q(at__gte=period.start, at__lt=period.end)
        return selected

    def _dates(self, tx: Transaction) -> Q:
        since, until = self.cleaned_data["since"], self.cleaned_data["until"]
        if since and until and until < since:
            raise Invalid("must not be before the first day", field="until")
        within = Q()
        for lookup, on in (("at__gte", since), ("at__lt", until and until + DAY)):
            if on:
                within &= Q((lookup, Days(on, on, tx.calendar.zone).start_of(on)))
        return within


def _select_by_name(selected: Selection, column: str, text: str) -> None:
    if column != "model":
        selected.by_column &= Q((f"{column}__in", selected.names_for(column, text)))
    elif "model" in selected.labels or Entry.objects.filter(model=text).exists():
        selected.by_column &= Q(model=text)
    else:
        # A row may name a dated version of the model that its label names.
        selected.labels["model"] = selected.names_for("model", text)
