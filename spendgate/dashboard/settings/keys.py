"""Agents' keys."""

from collections import Counter
from operator import attrgetter

from django import forms
from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from budgets import keys
from budgets.controls import revoking
from budgets.reports import open_turns
from budgets.rules.actors import Actor
from budgets.store.transaction import locked, read
from spendgate.dashboard.common import paging
from spendgate.dashboard.common.access import change, owners_only
from spendgate.dashboard.common.forms import errors_on
from spendgate.dashboard.inbox import start


class KeyForm(forms.Form):
    name = forms.CharField(help_text="A turn that names no role runs under this name.")
    scenario = forms.CharField(
        label="Only this scenario", required=False, help_text="Empty allows any."
    )
    role = forms.CharField(
        label="Only these roles",
        required=False,
        help_text="One on each line. Empty allows any.",
        widget=forms.Textarea({"rows": 2}),
    )
    wait = forms.IntegerField(
        label="Wait, in seconds",
        required=False,
        help_text="How long its gateway calls wait for your answer when a budget has run out.",
    )
    may_tighten = forms.BooleanField(label="It may lower limits", required=False)
    sees_own = forms.BooleanField(
        label="If it is bound, it sees only its own budgets and the brain's",
        required=False,
        initial=True,
    )


@owners_only
def list_keys(request: HttpRequest, actor: Actor) -> HttpResponse:
    form = KeyForm(request.POST or None)
    if form.is_valid():
        with errors_on(form):
            return _add(request, actor, form)
    live = sorted(read().rules.keys.values(), key=attrgetter("name"))
    page = paging.in_order(request, live)
    counts = Counter(open_turns.open_turns().values_list("key", flat=True))
    rows = [(key, counts[key.name]) for key in page.rows]
    context = {"form": form, "page": page, "keys": rows, "tab": "settings-keys"}
    return render(request, "settings/keys.html", context)


@change
def revoke(request: HttpRequest, actor: Actor) -> str:
    name = request.POST.get("name", "")
    with locked() as tx:
        ended = revoking.revoke(tx, actor, name)
    return f"Key {name} is revoked. {open_turns.describe_ended(ended)}"


def _add(request: HttpRequest, actor: Actor, form: KeyForm) -> HttpResponse:
    """The token is in this one response, and never in a session or a cookie."""
    sent, url = form.cleaned_data, settings.SPENDGATE_URL
    roles = [line for line in sent["role"].splitlines() if line.strip()]
    with locked() as tx:
        token = keys.add(
            tx,
            actor,
            sent["name"],
            roles=roles,
            scenario=sent["scenario"],
            may_tighten=sent["may_tighten"],
            wait_seconds=sent["wait"] or 0,
            sees_own=sent["sees_own"] and bool(roles or sent["scenario"]),
        )
    context = {
        "name": sent["name"],
        "token": token,
        "commands": f"export SPENDGATE_KEY={token}\n{start.first_turn()}",
        "openai": f"export OPENAI_BASE_URL={url}/openai/v1\nexport OPENAI_API_KEY={token}",
        "anthropic": f"export ANTHROPIC_BASE_URL={url}/anthropic\nexport ANTHROPIC_API_KEY={token}",
        "has_openai": bool(settings.SPENDGATE_OPENAI_KEY),
        "has_anthropic": bool(settings.SPENDGATE_ANTHROPIC_KEY),
        "tab": "settings-keys",
    }
    return render(request, "settings/new_key.html", context)
