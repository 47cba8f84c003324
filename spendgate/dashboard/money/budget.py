"""One budget's page. A budget with no limit has one too, which shows its spend."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from budgets.accounting.balances import limited, limits_of, standing_of, total_key
from budgets.approvals import incidents
from budgets.controls import raises
from budgets.models import Raise, Request, Stop
from budgets.reports import forecasts, timelines, top_spenders
from budgets.rules.actors import Actor
from budgets.rules.amounts import show, to_text
from budgets.rules.errors import Invalid, Rejected
from budgets.rules.limits import Budget, clean_budget
from budgets.rules.windows import RUN_WINDOWS, SHARED_WINDOWS
from budgets.runs import states
from budgets.store.transaction import Book, locked, read
from hitl.approvals import answers, card_view
from spendgate.dashboard.common.access import change, owners_only
from spendgate.dashboard.common.forms import errors_on
from spendgate.dashboard.money import budget_charts, links

MOST_SPENDERS = 6
MOST_RAISES = 20
MOST_CARDS = 8


class RaiseForm(forms.Form):
    amount = forms.CharField(
        label="New limit",
        max_length=64,
        help_text="An amount, or +10 for ten more.",
        widget=forms.TextInput({"autocomplete": "off"}),
    )


def page(request: HttpRequest) -> HttpResponse:
    return _show(request, RaiseForm())


@require_POST
@owners_only
def raise_limit(request: HttpRequest, actor: Actor) -> HttpResponse:
    form, question = RaiseForm(request.POST), None
    if form.is_valid():
        with errors_on(form):
            try:
                granted = _raise(request, actor, form.cleaned_data["amount"])
            except answers.NeedsConfirmation as error:
                question = error
            else:
                limit = show(granted.limit, granted.unit, exact=True)
                messages.success(request, f"The limit is now {limit} for this window.")
                return redirect(links.to_budget(granted.budget))
    return _show(request, form, question)


@change
def undo_raise(request: HttpRequest, actor: Actor, id: int) -> str:
    with locked() as book:
        granted = raises.undo(book, actor, id)
    return f"The raise of {show(granted.amount, granted.unit, exact=True)} is undone."


def _raise(request: HttpRequest, actor: Actor, typed: str) -> Raise:
    with locked() as book:
        standing = limited(book, _named(request, book))
        if request.POST.get("period", standing.period) != standing.period:
            raise Invalid("The window has turned and the budget has refilled. Nothing was raised.")
        limit = answers.typed_limit(standing, typed, "confirmed" in request.POST)
        return raises.raise_to(book, actor, standing.budget, limit)


def _named(request: HttpRequest, book: Book) -> Budget:
    get = request.GET.get
    slot = get("scope", "brain"), get("id"), get("window", "month"), get("unit") or "usd"
    budget = clean_budget(*slot, get("run"))
    if not budget.run:
        return budget
    run = states.get(book, budget.run)
    if budget.name not in ("", run.scenario):
        raise Rejected("not_found", f'There is no run "{run.id}" in scenario "{budget.name}".')
    return budget._replace(name=run.scenario)


def _show(
    request: HttpRequest, form: RaiseForm, question: answers.NeedsConfirmation | None = None
) -> HttpResponse:
    book = read()
    budget = _named(request, book)
    standing, run = standing_of(book, budget), book.runs.get(budget.run)
    here = links.to_budget(budget)
    context = {
        "section": "budgets",
        "budget": budget,
        "title": card_view.title_of(budget),
        "standing": standing,
        "stop": standing and incidents.current(book, standing),
        "run": run,
        "is_frozen": budget[:2] in book.rules.frozen,
        "siblings": _siblings(book, budget),
        "spenders": top_spenders.top_spenders(
            budget, book.periods.of(budget.window), MOST_SPENDERS
        ),
        "cards": _cards(budget),
        "form": form,
        "question": question,
        "confirmed_amount": question and to_text(question.limit, budget.unit),
        "next": here,
        "raise_url": links.to_budget(budget, "budget-raise"),
        "edit_url": links.to_limit(budget.slot, here),
        "default_url": links.to_limit(budget.slot.default, here),
        "ledger_url": links.to("ledger", **_whose(budget)),
        **_figures(book, budget),
    }
    return render(request, "money/budget.html", context)


def _figures(book: Book, budget: Budget) -> dict[str, Any]:
    standing, total = standing_of(book, budget), book.total(total_key(book, budget))
    spent = standing.spent if standing else total.spent.get(budget.unit, 0)
    [daily] = forecasts.daily_rates(book, [budget])
    ahead = forecasts.forecast(book, budget, spent, standing.effective if standing else None, daily)
    line = timelines.timeline(book, budget, spent)
    granted = Raise.objects.filter(**budget._asdict(), period=total.period, undone_at=None)
    in_force = list(granted.order_by("-at", "-id")[:MOST_RAISES])
    windows = timelines.past_windows(book, budget)
    return {
        "spent": spent,
        "subscription": total.spent.get("usd_list", 0) - total.spent.get("usd", 0),
        "resets_at": book.periods.end(budget.window),
        "forecast": ahead,
        "raises": in_force,
        "averaged_until": line.averaged_until,
        "chart": budget_charts.over_time(budget, line, book.now, ahead, standing, in_force),
        "past": len(windows) > 1 and budget_charts.past(budget, windows, standing),
    }


def _siblings(book: Book, budget: Budget) -> list[Budget]:
    """The same subject's dollars in each window, and whatever else of it has a limit."""
    windows = RUN_WINDOWS if budget.run else SHARED_WINDOWS
    found = {budget, *(b for b, _ in limits_of(book, budget.scope, budget.name, budget.run))}
    usual = ["run"] if budget.run else windows
    found.update(budget._replace(window=window, unit="usd") for window in usual)
    return sorted(found, key=lambda b: (b.unit != "usd", b.unit, windows.index(b.window)))


def _cards(budget: Budget) -> list[Stop | Request]:
    found: list[Stop | Request] = []
    for model in (Stop, Request):
        found += model.objects.filter(**budget._asdict()).order_by("-at")[:MOST_CARDS]
    return sorted(found, key=lambda question: question.at, reverse=True)[:MOST_CARDS]


def _whose(budget: Budget) -> dict[str, str]:
    return {"run": budget.run} if budget.run else {budget.scope: budget.name}
