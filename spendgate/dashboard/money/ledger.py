"""The ledger's rows: listing them, adding them up and exporting them."""

from typing import Any

from django.db.models import Count, QuerySet, Sum
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import render
from django.utils import timezone

from budgets.models import Entry
from budgets.models.fields import SumField
from budgets.reports import corrected_costs
from budgets.reports.splits import Split
from budgets.store.transaction import read
from spendgate.dashboard.common import paging
from spendgate.dashboard.common.forms import errors_on
from spendgate.dashboard.money import dates, query, spreadsheet
from spendgate.dashboard.money.ledger_filters import Filters, Selection

MOST_ROWS_AT_ONCE = 5000


def page(request: HttpRequest) -> HttpResponse:
    form = Filters(request.GET)
    selected = _selection(request, form)
    context = {"section": "spend", "form": form, "chips": _earlier_labels(request)}
    if selected is None:
        return render(request, "money/ledger.html", context, status=400)
    rows = selected.rows()
    is_large = _is_large(rows)
    reads_all = not is_large or query.wants_all_rows(request)
    if reads_all:
        context |= _sums(rows)
    if not form.cleaned_data["sort"]:
        newest = corrected_costs.with_net_price(selected.rows_by_time() if is_large else rows)
        context["page"] = paging.newest_first(request, newest, "at")
    elif reads_all:
        context["page"] = _costliest(request, rows)
    context |= {
        "selected": selected,
        "period_name": selected.period and dates.period_name(selected.period),
        "most_rows": MOST_ROWS_AT_ONCE,
    }
    return render(request, "money/ledger.html", context)


def export(request: HttpRequest) -> HttpResponse | StreamingHttpResponse:
    selected = _selection(request, Filters(request.GET))
    if selected is None:
        return page(request)
    rows = selected.rows()
    rows = selected.rows_by_time() if _is_large(rows) else rows
    name = f"spendgate-ledger-{timezone.localdate()}.csv"
    return StreamingHttpResponse(
        spreadsheet.lines(rows, timezone.get_current_timezone()),
        content_type="text/csv; charset=utf-8",
        headers={"Content-Disposition": f'attachment; filename="{name}"'},
    )


def _selection(request: HttpRequest, form: Filters) -> Selection | None:
    if form.is_valid():
        with errors_on(form):
            return form.selection(read(), request.GET.getlist("label"))
    return None


def _is_large(rows: QuerySet[Entry]) -> bool:
    return rows.values("at")[: MOST_ROWS_AT_ONCE + 1].count() > MOST_ROWS_AT_ONCE


def _earlier_labels(request: HttpRequest) -> list[tuple[str, list[str]]]:
    """The form's field holds the last label. Each of the others comes with those that remain."""
    texts = request.GET.getlist("label")
    return [(text, [other for other in texts if other != text]) for text in texts[:-1] if text]


def _sums(rows: QuerySet[Entry]) -> dict[str, Any]:
    dollars = {f"all_{unit}": Sum(unit, output_field=SumField()) for unit in ("usd", "usd_list")}
    sums = rows.aggregate(count=Count("*"), **dollars)
    spent = {"usd": sums["all_usd"] or 0, "usd_list": sums["all_usd_list"] or 0}
    return {"count": sums["count"], "whole": Split("", spent)}


def _costliest(request: HttpRequest, rows: QuerySet[Entry]) -> paging.Page[Any]:
    ordered: Any = corrected_costs.with_net_price(rows).order_by("-net_price", "-id")
    return paging.in_order(request, ordered)
