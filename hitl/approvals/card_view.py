"""What a card tells a person. The dashboard and Telegram both show this, each in its own markup."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import timedelta
from typing import NamedTuple

from django.db.models import Q, QuerySet

from budgets.accounting.balances import Need, refusing, standing_of
from budgets.approvals import incidents
from budgets.models import Request, Run, Stop
from budgets.reports import top_spenders
from budgets.reports.top_spenders import Spender
from budgets.rules.amounts import show
from budgets.rules.limits import Budget
from budgets.rules.time_text import about, moment
from budgets.rules.verdict import Standing, Verdict
from budgets.store.transaction import Book
from hitl.approvals import answers
from hitl.models import Card

LABELS = {answers.HALF: "+50%", answers.DOUBLE: "×2"}
WINDOW_NAMES = {
    "day": "daily",
    "week": "weekly",
    "month": "monthly",
    "total": "total",
    "run": "run",
    "run_day": "daily",
    "run_week": "weekly",
}


class Option(NamedTuple):
    """A button that raises: its answer, its label, the limit it leads to, and what that buys."""

    choice: str
    label: str
    limit: str
    note: str


@dataclass(frozen=True)
class CardView:
    """All text is plain, and may hold callers' names: escape it where it is shown."""

    card: Card
    title: str
    # The figures of an incident, or the diff of a request.
    summary: str
    # The rest is filled in only while the card waits for an answer.
    standing: Standing | None = None
    facts: list[str] = field(default_factory=list)
    options: list[Option] = field(default_factory=list)
    # Who a freeze button would stop.
    top_spender: Spender | None = None

    @property
    def question(self) -> Stop | Request:
        return self.card.question

    @property
    def outcome(self) -> str:
        return answers.outcome_of(self.question)


def with_questions() -> QuerySet[Card]:
    return Card.objects.select_related("stop", "request__key")


def pending() -> QuerySet[Card]:
    """The cards that wait for an answer, oldest first."""
    waiting = Q(id__in=Stop.objects.filter(status=Stop.Status.PENDING).values("id"))
    waiting |= Q(id__in=Request.objects.filter(status=Request.Status.PENDING).values("id"))
    return with_questions().filter(waiting).order_by("raised_at", "id")


def present(book: Book, cards: Iterable[Card]) -> list[CardView]:
    cards = list(cards)
    waiting = _paused_runs() if any(card.stop and card.stop.is_pending for card in cards) else None
    return [
        _incident(book, card, card.stop, waiting or Counter())
        if card.stop
        else _request(book, card)
        for card in cards
    ]


def title_of(budget: Budget) -> str:
    """Such as "Role writer: daily budget" or "Brain: monthly tokens budget"."""
    unit = "" if budget.unit == "usd" else f" {budget.unit}"
    subject = budget.subject
    return f"{subject[0].upper()}{subject[1:]}: {WINDOW_NAMES[budget.window]}{unit} budget"


def top_spender(book: Book, budget: Budget) -> Spender | None:
    """Who a freeze button beside a budget would stop: a role's own budget names that role."""
    if budget.scope == "role":
        return Spender("role", budget.name, 0, budget.unit)
    return next(iter(top_spenders.top_spenders(budget, book.periods.of(budget.window), 1)), None)


def _incident(book: Book, card: Card, stop: Stop, waiting: Counter[Budget]) -> CardView:
    title = f"{title_of(stop.budget)} ran out"
    view = CardView(card, title, f"The limit was {show(stop.limit, stop.unit)}.")
    if not stop.is_pending:
        return view
    if incidents.has_turned(book, stop):
        return replace(view, facts=["The window has turned, and the budget has refilled."])
    standing = incidents.standing_behind(book, stop)
    if standing is None:
        return view
    rate = top_spenders.hourly_rate(stop.budget, book.now)
    spenders = top_spenders.top_spenders(stop.budget, book.periods.of(stop.window))
    options = [
        _option(book, standing, choice, added, rate)
        for choice, added in answers.button_raises(stop).items()
    ]
    facts = [*_facts(book, standing, spenders, rate, waiting[stop.budget]), *_blockers(book, stop)]
    culprit = top_spender(book, stop.budget) if stop.scope == "role" else next(iter(spenders), None)
    return CardView(card, title, _figures(standing), standing, facts, options, culprit)


def _figures(standing: Standing) -> str:
    unit = standing.budget.unit
    text = f"{show(standing.spent, unit)} spent of {show(standing.effective, unit)}."
    if standing.held:
        text += f" Parent turns have reserved {show(standing.held, unit)}."
    if standing.left and standing.asked:
        left, asked = show(standing.left, unit), show(standing.asked, unit)
        text += f" {left} is left, and the turn needs {asked}."
    return text


def _facts(
    book: Book, standing: Standing, spenders: list[Spender], rate: int, waiting: int
) -> Iterator[str]:
    if spenders:
        named = (f"{s.scope} {s.name} ({show(s.amount, s.unit)})" for s in spenders)
        yield f"Spent the most: {', '.join(named)}."
    if rate:
        yield f"Recent rate: {show(rate, standing.budget.unit)} an hour."
    if waiting:
        yield "1 run waits." if waiting == 1 else f"{waiting:,} runs wait."
    if end := standing.resets_at:
        yield f"Refills in {about(end - book.now)}, on {moment(end, book.calendar.zone)}."
    else:
        yield "This budget never refills."


def _blockers(book: Book, stop: Stop) -> Iterator[str]:
    for other in refusing(book, Need(**stop.need)):
        if other.budget != stop.budget:
            yield f"Would still be stopped by {other}."


def _option(book: Book, standing: Standing, choice: str, added: int, rate: int) -> Option:
    raised = replace(standing, raised=standing.raised + added)
    note = ""
    if raised.verdict is Verdict.REFUSED:
        note = "not enough for the turn"
    elif rate:
        lasts = timedelta(hours=min(raised.left / rate, 24 * 3650))
        if raised.resets_at and book.now + lasts >= raised.resets_at:
            note = "lasts until it refills"
        else:
            note = f"lasts about {about(lasts)}".replace("about under", "under")
    return Option(choice, LABELS[choice], show(raised.effective, raised.budget.unit), note)


def _request(book: Book, card: Card) -> CardView:
    request = card.request
    assert request is not None
    is_raise = request.kind == Request.Kind.RAISE
    title = f"Key {request.key.name} asks for {'a raise' if is_raise else 'a wider limit'}"
    facts = [f"Its reason: “{request.reason}”" if request.reason else "It gave no reason."]
    if not request.is_pending:
        return CardView(card, title, request.diff, facts=facts)
    is_default = request.scope != "brain" and not request.name and not request.run
    standing = None if is_default else standing_of(book, request.budget)
    if standing:
        facts.append(f"Now: {_figures(standing)}")
    if not is_raise:
        facts.append("This changes the configured limit, for every window from now on.")
    elif request.period_end:
        facts.append(f"The raise ends on {moment(request.period_end, book.calendar.zone)}.")
    return CardView(card, title, request.diff, standing, facts)


def _paused_runs() -> Counter[Budget]:
    paused = Run.objects.filter(state=Run.State.PAUSED).values_list("blocked_by", flat=True)
    return Counter(Budget(*budget) for budgets in paused for budget in budgets)
