"""Owners' own prices for models."""

from dataclasses import replace
from decimal import Decimal
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from pydantic import ValidationError

from budgets.controls.apply_limits import Edit
from budgets.reports import estimates
from budgets.rules.actors import Actor
from budgets.rules.amounts import read_typed, to_text
from budgets.rules.errors import Invalid, at_field
from budgets.rules.limits import Config
from budgets.rules.names import clean_name
from budgets.rules.rates import Rate
from budgets.store.transaction import read
from spendgate.dashboard.common import paging
from spendgate.dashboard.common.access import owners_only
from spendgate.dashboard.settings.dry_run import show_or_save

# The label and the help of each field of a rate.
PRICES = {
    "input": ("Input", "Dollars per million tokens."),
    "output": ("Output", "Dollars per million tokens."),
    "cache_read": ("Cache read", "Empty means the input price."),
    "cache_write": ("Cache write, 5 minutes", "Empty means the input price."),
    "cache_write_1h": ("Cache write, 1 hour", "Empty means the input price."),
    "long_above": ("Long prompt above", "In tokens."),
    "long_input": ("Long prompt: input", "For the whole request."),
    "long_output": ("Long prompt: output", "For the whole request."),
    "flex": ("Flex factor", "Such as 0.5."),
    "priority": ("Priority factor", "Such as 2."),
    "web_search": ("Web search", "Dollars per search."),
    "context_window": ("Context window", "In tokens. It bounds a reservation."),
}


class RateForm(forms.Form):
    model = forms.CharField(help_text="The name as the provider gives it in a response.")
    remove = forms.BooleanField(label="Remove this rate", required=False)

    def __init__(self, *arguments: Any, **named: Any) -> None:
        super().__init__(*arguments, **named)
        for name, (label, help_text) in PRICES.items():
            self.fields[name] = forms.CharField(
                label=label,
                help_text=help_text,
                required=False,
                widget=forms.TextInput({"inputmode": "decimal"}),
            )

    def prices(self) -> list[forms.BoundField]:
        return [self[name] for name in PRICES]

    def change(self) -> Edit:
        with at_field("model"):
            model = clean_name(self.cleaned_data["model"])
        own = {} if self.cleaned_data["remove"] else {model: self._rate()}

        def edit(config: Config) -> Config:
            others = {name: rate for name, rate in config.rates.items() if name != model}
            return replace(config, rates=others | own)

        return edit

    def _rate(self) -> Rate:
        prices = {}
        for name in PRICES:
            unit = "tokens" if name in ("long_above", "context_window") else "usd"
            with at_field(name):
                if typed := self.cleaned_data[name]:
                    prices[name] = to_text(read_typed(typed, unit).amount, unit)
        try:
            return Rate.model_validate(prices)
        except ValidationError as error:
            first = error.errors()[0]
            cause = first["msg"].replace("Input should", "must").replace("Field", "a price is")
            raise Invalid(cause, field="".join(map(str, first["loc"]))) from None


def rates(request: HttpRequest) -> HttpResponse:
    own = read().config.rates
    guesses, _ = estimates.outstanding(None)
    context = {
        "page": paging.in_order(request, sorted(own.items())),
        "unpriced": [g for g in guesses if g.is_unknown_model and g.model not in own],
        "tab": "settings-rates",
    }
    return render(request, "settings/rates.html", context)


@owners_only
def edit_rate(request: HttpRequest, actor: Actor) -> HttpResponse:
    model = request.GET.get("model", "")
    rate = read().config.rates.get(model)
    stored = rate.model_dump(exclude_none=True) if rate else {}
    prices = {name: f"{Decimal(value):f}" for name, value in stored.items()}
    form = RateForm(request.POST or None, initial={"model": model, **prices})
    context = {"model": model if rate else "", "tab": "settings-rates"}
    return show_or_save(request, actor, form, form.change, "settings/rate.html", **context)
