"""The limits, the time zone, and how long rows are kept."""

from dataclasses import replace
from functools import partial
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from budgets.maintenance import retention
from budgets.reports import status
from budgets.rules.actors import Actor
from budgets.rules.amounts import COUNTED_UNITS, DOLLAR_UNITS, read_typed, to_text
from budgets.rules.errors import Invalid, at_field
from budgets.rules.limit_diff import INHERIT, Change
from budgets.rules.limits import CHOICES, SCOPES, Config, Limit, Slot, clean_slot
from budgets.rules.windows import WINDOWS, clean_zone, zone_names
from budgets.store.transaction import locked, read
from spendgate.dashboard.common import paging
from spendgate.dashboard.common.access import change, owners_only
from spendgate.dashboard.settings.dry_run import show_or_save

MOST_SUGGESTED = 100
UNITS = (*DOLLAR_UNITS, *COUNTED_UNITS, "tokens", "minutes")
KINDS = {
    "amount": "An amount",
    "unlimited": "Unlimited, whatever the default",
    INHERIT: "Remove it",
}


def _choice(values: tuple[str, ...], help_text: str = "") -> forms.ChoiceField:
    return forms.ChoiceField(choices=[(value, value) for value in values], help_text=help_text)


def _suggesting(datalist: str) -> forms.TextInput:
    return forms.TextInput({"list": datalist, "autocapitalize": "none", "autocomplete": "off"})


class LimitForm(forms.Form):
    scope = _choice(SCOPES, "The brain is every agent together.")
    id = forms.CharField(
        label="Name",
        required=False,
        help_text="Empty for the brain, or for the default that each one gets.",
        widget=_suggesting("names"),
    )
    window = _choice(WINDOWS, "Only scenarios have the run windows.")
    unit = forms.CharField(help_text="Or any that callers report.", widget=_suggesting("units"))

    kind = forms.ChoiceField(label="Limit", choices=KINDS)
    amount = forms.CharField(required=False, help_text="Such as 20, 7.50 or 2k. 0 stops all work.")
    warn_at = forms.DecimalField(label="Warn at, in %", min_value=0, max_value=100, max_digits=20)
    ceiling = _choice(CHOICES["ceiling"], "soft admits any turn while something is left.")
    resume = _choice(CHOICES["resume"], "manual keeps a paused run waiting for a person.")
    counts = _choice(CHOICES["counts"], "from_now leaves out what is already spent.")

    def clean_warn_at(self) -> Any:
        if not self.cleaned_data["warn_at"]:
            raise forms.ValidationError("Must be above 0.")
        return self.cleaned_data["warn_at"] / 100

    def change(self) -> Change:
        sent = self.cleaned_data
        slot = clean_slot(sent["scope"], sent["id"], sent["window"], sent["unit"])
        if sent["kind"] != "amount":
            return Change(slot, INHERIT if sent["kind"] == INHERIT else None)
        with at_field("amount"):
            typed = read_typed(sent["amount"], slot.unit)
            if typed.is_increase:
                raise Invalid("write the whole limit, with no +")
        return Change(slot, typed.amount, {name: sent[name] for name in ("warn_at", *CHOICES)})


class ZoneForm(forms.Form):
    zone = forms.CharField(
        label="Time zone",
        help_text="Open windows keep their end. The next ones follow the new zone.",
        widget=_suggesting("zones"),
    )

    def change(self) -> "partial[Config]":
        with at_field("zone"):
            return partial(replace, timezone=clean_zone(self.cleaned_data["zone"]))


def limits(request: HttpRequest) -> HttpResponse:
    tx, search = read(), request.GET.get("q", "").strip()
    found = [slot for slot in tx.config.limits if search.lower() in str(slot).lower()]
    page = paging.in_order(request, sorted(found, key=_order))
    context = {
        "page": page,
        "limits": [(slot, tx.config.limits[slot]) for slot in page.rows],
        "search": search,
        "has_many": len(tx.config.limits) > paging.PAGE_ROWS // 2,
        "brain": tx.brain,
        "frozen": sorted(tx.rules.frozen),
        "tab": "settings",
    }
    return render(request, "settings/limits.html", context)


@owners_only
def edit_limit(request: HttpRequest, actor: Actor) -> HttpResponse:
    """A link that gives a window fixes the place. One that gives an amount gets its dry run."""
    tx, asked = read(), request.GET
    place = {name: asked.get(name, "") for name in ("scope", "id", "window", "unit")}
    place |= {"scope": place["scope"] or "brain", "unit": place["unit"] or "usd"}
    slot = clean_slot(*place.values()) if place["window"] else None
    values = place | _present(tx.config, slot)
    if asked.get("amount"):
        values |= {"kind": "amount", "amount": asked["amount"]}
    elif "remove" in asked:
        values["kind"] = INHERIT
    is_complete = asked.get("amount") or "remove" in asked
    form = LimitForm(request.POST or (values if is_complete else None), initial=values)
    names = [] if slot else [*status.names(tx, "role"), *status.names(tx, "scenario")]
    context = {"slot": slot, "names": names[:MOST_SUGGESTED], "units": UNITS, "tab": "settings"}
    return show_or_save(request, actor, form, form.change, "settings/limit.html", **context)


@owners_only
def edit_zone(request: HttpRequest, actor: Actor) -> HttpResponse:
    form = ZoneForm(request.POST or None, initial={"zone": read().config.timezone})
    context = {"zones": zone_names().values(), "tab": "settings"}
    return show_or_save(request, actor, form, form.change, "settings/zone.html", **context)


@change
def set_retention(request: HttpRequest, actor: Actor) -> str:
    try:
        days = int(request.POST.get("days", ""))
    except ValueError:
        raise Invalid("must be a whole number", field="days") from None
    with locked() as tx:
        retention.keep_for(tx, actor, days)
    return f"Rows are kept for {days:,} {'day' if days == 1 else 'days'}."


def _present(config: Config, slot: Slot | None) -> dict[str, str]:
    """The form's values for the limit that applies now."""
    applies = config.lookup(slot) if slot else None
    limit = applies.limit if applies else Limit(None)
    return {
        **limit.options,
        "warn_at": f"{(limit.warn_at * 100).normalize():f}",
        "kind": "unlimited" if applies and limit.amount is None else "amount",
        "amount": to_text(limit.amount, slot.unit) if slot and limit.amount is not None else "",
    }


def _order(slot: Slot) -> tuple[object, ...]:
    return bool(slot.name), SCOPES.index(slot.scope), slot.name, WINDOWS.index(slot.window)
