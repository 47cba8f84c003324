from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from budgets import ranking
from budgets.limits import SCOPES
from budgets.store.book import read
from budgets.windows import WINDOWS
from spendgate.dashboard.money import query
from spendgate.dashboard.money.lines import lines_of

PAGE_ROWS = 30
MOST_FROZEN = 10
CHOICES = {
    "scope": {scope: scope.capitalize() for scope in (*SCOPES, "run")},
    "window": {window: window.replace("_", " ").capitalize() for window in WINDOWS},
    "only": {"near": "Near or at the limit", "raised": "Raised"},
}


def page(request: HttpRequest) -> HttpResponse:
    book = read()
    chosen = {name: query.choice(request, name, [*CHOICES[name]]) for name in CHOICES}
    search = ranking.Search(query.name(request, "q"), **chosen)
    number, start, stop = query.rows_of_page(request, PAGE_ROWS)
    ranked = ranking.fullest(book, search, start, stop)
    context = {
        "section": "budgets",
        "search": search,
        "is_filtered": search != ranking.Search(),
        "selects": [
            (name, label, CHOICES[name], chosen[name])
            for name, label in (("scope", "Scope"), ("window", "Window"), ("only", "Show"))
        ],
        "ranking": ranked,
        "lines": lines_of(book, ranked.standings),
        "number": number,
        "has_next": ranked.found > stop,
        "runs_per_state": ranking.RUNS_PER_STATE,
        "frozen": sorted(book.rules.frozen)[:MOST_FROZEN],
        "is_frozen": ("brain", "") in book.rules.frozen,
    }
    return render(request, "money/budgets.html", context)
