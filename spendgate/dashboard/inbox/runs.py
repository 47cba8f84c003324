"""The list of runs, a run's page, and what an owner may do with a run."""

from collections.abc import Sequence

from django import forms
from django.contrib import messages
from django.db.models import Q, QuerySet
from django.db.models.functions import Left
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import render
from django.views.decorators.http import require_POST

from budgets.accounting.balances import balances_in
from budgets.models import Event, Payload, Run, Total, Turn
from budgets.rules.actors import Actor
from budgets.rules.errors import Invalid, Rejected
from budgets.runs import owner_actions, serializers, states
from budgets.store.transaction import Transaction, locked, read
from spendgate.dashboard.common import paging
from spendgate.dashboard.common.access import back, owners_only
from spendgate.dashboard.common.forms import filters_of
from spendgate.dashboard.inbox.history import told_once

EXCERPT = 2000
ACTIONS = {
    "resume": (owner_actions.resume, "The run is ready to go on."),
    "release": (owner_actions.release, "The run is released for one turn."),
    "accept": (owner_actions.accept_partial, "The partial result is accepted."),
    "cancel": (owner_actions.cancel, "The run is cancelled."),
}


class RunFilter(forms.Form):
    state = forms.ChoiceField(
        choices=[("", "Any"), *Run.State.choices, ("idle", "Idle")], required=False
    )
    scenario = forms.CharField(required=False)
    id = forms.CharField(label="Run id", required=False)


def runs(request: HttpRequest) -> HttpResponse:
    form = RunFilter(request.GET)
    filters = filters_of(form)
    tx = read()
    page = paging.newest_first(request, _matching(tx, **filters), "created_at")
    rows = with_totals(tx, page.rows)
    context = {"form": form, "filters": filters, "page": page, "runs": rows, "section": "runs"}
    return render(request, "runs/list.html", context)


def run(request: HttpRequest, id: str) -> HttpResponse:
    tx = read()
    [(found, total)] = with_totals(tx, [states.get(tx, id)])
    turns = paging.newest_first(request, Turn.objects.filter(run=id), "at", "turns")
    steps = _payloads(id).filter(kind=Payload.Kind.STEP)
    ends = _payloads(id).filter(kind__in=[Payload.Kind.START, Payload.Kind.RESULT])
    context = {
        "run": found,
        "total": total,
        "balances": [] if found.has_ended else balances_in(tx, "scenario", found.scenario, id),
        "turns": turns._replace(rows=_under_parents(turns.rows)),
        "steps": paging.newest_first(request, steps, cursor="steps"),
        "ends": ends.order_by("id"),
        "queued": Payload.objects.filter(run=id, kind=Payload.Kind.INPUT, turn="").count(),
        "page": paging.newest_first(request, told_once(Event.objects.filter(run=id))),
        "section": "runs",
    }
    return render(request, "runs/page.html", context)


@require_POST
@owners_only
def act(request: HttpRequest, actor: Actor, id: str) -> HttpResponse:
    try:
        done, problem = _act(actor, id, request.POST), ""
    except Rejected as error:
        done, problem = "", error.message
    if "HX-Request" in request.headers:
        tx = read()
        [(found, total)] = with_totals(tx, [states.get(tx, id)])
        context = {"run": found, "total": total, "problem": problem}
        return render(request, "queue/run.html", context)
    messages.add_message(request, messages.ERROR if problem else messages.SUCCESS, problem or done)
    return back(request)


def with_totals(tx: Transaction, found: Sequence[Run]) -> list[tuple[Run, Total]]:
    return list(zip(found, serializers.totals(tx, found), strict=True))


def _matching(tx: Transaction, state: str = "", **names: str) -> QuerySet[Run]:
    found, is_idle = Run.objects.filter(**names), Q(state=Run.State.RUNNING) & ~Run.active(tx.now)
    if state == "idle":
        return found.filter(is_idle)
    found = found.filter(state=state) if state else found
    return found if "id" in names else found.exclude(is_idle)


def _act(actor: Actor, id: str, sent: QueryDict) -> str:
    action, revision = sent.get("action", ""), sent.get("revision", "")
    if action not in ACTIONS or not (revision.isdecimal() and len(revision) < 10):
        raise Invalid("Send one of a run's actions, and the revision that you saw.")
    service, done = ACTIONS[action]
    with locked() as tx:
        after = service(tx, actor, id, int(revision))
    if after.state == Run.State.PAUSED:
        raise Rejected("conflict", "The run stays paused, because its turn still cannot start.")
    return done


def _payloads(id: str) -> QuerySet[Payload]:
    return Payload.objects.filter(run=id).defer("body").annotate(excerpt=Left("body", EXCERPT))


def _under_parents(newest_first: list[Turn]) -> list[Turn]:
    """Each sub-agent's turn goes below the turn that started it."""
    places = {turn.id: place for place, turn in enumerate(newest_first)}
    return sorted(
        newest_first,
        key=lambda turn: [places[id] for id in (*turn.ancestors, turn.id) if id in places],
    )
