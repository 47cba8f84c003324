"""Links to the pages about money, and their parts. Load with {% load money %}."""

from typing import Any

from django import template

from budgets.rules.limits import Budget
from spendgate.dashboard.money import links, overview

register = template.Library()
register.filter("budget_url", links.to_budget)


@register.filter
def role_url(name: str) -> str:
    return links.to_subject("role", name)


@register.filter
def scenario_url(name: str) -> str:
    return links.to_subject("scenario", name)


@register.filter
def subject_url(name: str, scope: str) -> str:
    return links.to_subject(scope, name)


@register.filter
def window_name(budget: Budget) -> str:
    """Such as "day" or "run week, tokens"."""
    window = budget.window.replace("_", " ")
    return window if budget.unit == "usd" else f"{window}, {budget.unit}"


@register.filter
def percent_of(part: int, whole: int) -> str:
    """Rounded down, so that only a budget that has run out reads 100%."""
    return f"{max(part, 0) * 100 // whole:,}%" if whole > 0 else "100%"


@register.inclusion_tag("money/parts/overview.html", takes_context=True, name="overview")
def overview_of_brain(context: template.Context) -> dict[str, Any]:
    return {"user": context.get("user"), **overview.context()}
