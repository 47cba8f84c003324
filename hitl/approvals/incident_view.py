"""What the card of a budget that has refused work says, and which raises it offers."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta

from django.db.models import Q
from msgspec import structs

from budgets.access.policy import allows
from budgets.access.principal import Action, Principal
from budgets.access.reach import Reach
from budgets.accounting.balances import Need, blocking_budgets
from budgets.approvals import incidents
from budgets.controls import freezes, raises
from budgets.models import Event, Incident
from budgets.reports import savings, top_spenders
from budgets.reports.top_spenders import Spender
from budgets.rules.amounts import show, show_apart
from budgets.rules.labels import DETECTED
from budgets.rules.limits import Budget
from budgets.rules.session_names import short_id
from budgets.rules.subject import Subject
from budgets.rules.time_text import about, moment
from budgets.rules.verdict import Balance, Verdict
from budgets.rules.wording import budget_name, kind_of, standing, title_of
from budgets.store.transaction import Transaction
from hitl.approvals import cheaper_answer, enough
from hitl.approvals.card_view import CardView, Option

HALF, DOUBLE, AMOUNT, CANCEL, CLOSE = "half", "double", "amount", "cancel", "close"
CHEAPER = "cheaper"
LABELS = {HALF: "+50%", DOUBLE: "×2", CHEAPER: "+50% on a cheaper model"}
MOST_RELEASES = 3


def button_raises(incident: Incident) -> dict[str, int]:
    """What each button adds. One that would add nothing is left out."""
    added = {HALF: incident.limit // 2, DOUBLE: incident.limit}
    if cheaper_answer.applies_to(incident):
        added[CHEAPER] = added[HALF]
    return {choice: amount for choice, amount in added.items() if amount}


def view_of(tx: Transaction, incident: Incident, reader: Principal) -> CardView:
    title = _title(incident, incident.had_some_left)
    view = CardView(incident, title, f"The limit was {show(incident.limit, incident.unit)}.")
    if not incident.is_pending:
        return view
    if incident.has_turned(tx.now):
        facts = ["The window has turned, and the budget has refilled."]
        return replace(view, facts=facts, options=[Option(CLOSE, "Close the card")])
    balance = incidents.balance_behind(tx, incident)
    if balance is None:
        return view
    rate = top_spenders.hourly_rate(incident.budget, tx.now)
    spenders = top_spenders.top_spenders(
        incident.budget, tx.periods.of(incident.window, incident.subject)
    )
    needs = enough.refused_needs(tx, incident)
    asked = [need.asked_of(incident.budget) for need in needs]
    options = [
        _option(tx, balance, choice, added, rate, max(asked))
        for choice, added in button_raises(incident).items()
        if choice != CHEAPER
    ]
    swap = cheaper_answer.swap_of(tx, incident)
    if swap and not balance.has_cheaper_raise and (half := button_raises(incident).get(CHEAPER)):
        options.append(_cheaper_option(tx, balance, swap, half, rate))
    who, freezable = _who(tx, incident, spenders)
    freezable = [s for s in freezable if freezes.may_change(reader, s, s in tx.rules.frozen)]
    facts = [
        *who,
        *_facts(tx, balance, spenders, rate),
        *_blockers(tx, incident, reader.reach),
        *_releases(tx, incident),
        *cheaper_answer.facts(balance, swap),
    ]
    if incident.window == "hour" and (times := incidents.times_run_out(incident)) > 1:
        since = moment(incident.at, tx.calendar.zone)
        facts.append(f"It has run out {times} times since {since}. A raise lasts for this hour.")
    if max(asked) > balance.asked:
        facts.append(f"An earlier call may need up to {show(max(asked), incident.unit)}.")
    facts += dict.fromkeys(need.note for need in needs if need.note)
    title = _title(incident, balance.spent < balance.effective)
    needed = enough.limits_to_offer(tx, incident)
    limits = {b: to for b, to in needed.items() if reader.reach.contains(b.subject)}
    button = _enough_option(limits)
    decline = Option(CANCEL, "Cancel")
    if incident.window == "run":
        decline = Option(CANCEL, "Cancel the run", is_drastic=True)
    summary = figures(balance)
    view = CardView(incident, title, summary, facts, options, button, balance, decline, freezable)
    return _within_bound(view, incident, balance, limits, reader)


def _within_bound(
    view: CardView, card: Incident, balance: Balance, needed: dict[Budget, int], reader: Principal
) -> CardView:
    """For a lead, the raises past their bound give way to one button that goes up to it."""
    if (most := raises.bound_of(reader, balance)) is None:
        return view
    named = show(most, card.unit, exact=True)
    limits = {choice: balance.effective + added for choice, added in button_raises(card).items()}
    options = [each for each in view.options if limits[each.choice] <= most]
    are_theirs = all(allows(reader, Action.RAISE, budget.subject) for budget in needed)
    button = view.enough if are_theirs and needed.get(card.budget, 0) <= most else None
    is_cut_short = (options, button) != (view.options, view.enough)
    if is_cut_short and not button and most > balance.effective and most not in limits.values():
        choice = enough.as_choice({card.budget: most})
        button = Option(choice, "To the bound", named, "is the most that a lead may grant")
    fact = f"A lead can raise it to {named} at most."
    if most <= balance.effective:
        fact = f"A lead cannot raise it past {named}, so only an owner can give more."
    return replace(view, options=options, enough=button, facts=[*view.facts, fact])


def _who(
    tx: Transaction, incident: Incident, spenders: list[Spender]
) -> tuple[list[str], list[Subject]]:
    """Who is refused and who spends now, as facts. Then those whom an owner may freeze."""
    subject, refused = incident.subject, Subject("role", incident.need["role"])
    labels = incident.need.get("labels", {})
    place = [f"{name} {short_id(labels[name])}" for name in DETECTED if name in labels]
    facts = [f"Refused: {', '.join([refused.words, *place])}."]
    if subject == refused:
        return facts if place else [], [refused]
    active = top_spenders.spending_now(incident.budget, tx.now)
    if active and not subject.is_label:
        facts.append(f"Spending now: {', '.join(f'role {each.name}' for each in active)}.")
    # The role that was refused last changes all the time, and may have spent nothing.
    roles = [Subject("role", each.name) for each in (*spenders[:1], *active[:1]) if each.name]
    return facts, list(dict.fromkeys([*[subject] * subject.is_label, *(roles or [refused])]))


def budget_title(incident: Incident) -> str:
    if incident.session_name:
        return f"Session {incident.session_name}: {kind_of(incident.budget)} budget"
    return title_of(incident.budget)


def _title(incident: Incident, has_some_left: bool) -> str:
    what = "might not cover the next call" if has_some_left else "ran out"
    return f"{budget_title(incident)} {what}"


def _enough_option(limits: dict[Budget, int]) -> Option | None:
    if not limits:
        return None
    (own, limit), *others = limits.items()
    also = "; ".join(
        f"{budget_name(budget)} to {show(to, budget.unit, exact=True)}" for budget, to in others
    )
    note = f"also raises {also}" if others else "lets the call through"
    return Option(enough.as_choice(limits), "Enough", show(limit, own.unit, exact=True), note)


def figures(balance: Balance) -> str:
    unit = balance.budget.unit
    text = f"{balance.spent_of_limit}."
    if balance.held:
        text += f" Parent turns have reserved {show(balance.held, unit)}."
    if balance.left and balance.asked:
        left, asked = show_apart(balance.left, balance.asked, unit)
        text += f" {left} is left, and the next call may need up to {asked}."
    return text


def _facts(tx: Transaction, balance: Balance, spenders: list[Spender], rate: int) -> Iterator[str]:
    if spenders:
        named = (f"{s.scope} {s.name} ({show(s.amount, s.unit)})" for s in spenders)
        yield f"Spent the most: {', '.join(named)}."
    if rate:
        yield f"Recent rate: {show(rate, balance.budget.unit)} an hour."
    if waiting := incidents.runs_paused_by(balance.budget):
        yield "1 run waits." if waiting == 1 else f"{waiting:,} runs wait."
    if end := balance.resets_at:
        yield f"Refills in {about(end - tx.now)}, on {moment(end, tx.calendar.zone)}."
    else:
        yield "This budget never refills."


def _blockers(tx: Transaction, incident: Incident, reach: Reach) -> Iterator[str]:
    for other in blocking_budgets(tx, Need.read(incident.need)):
        if other.budget != incident.budget:
            other.is_hidden = not reach.contains(other.budget.subject)
            yield f"Would still be stopped by {standing(other)}."


def _releases(tx: Transaction, incident: Incident) -> Iterator[str]:
    # A release names one card, though the run's own budget may have another.
    of_its_run = Q(run=incident.run, at__gte=incident.at) if incident.run else Q()
    releases = Event.objects.filter(Q(card=incident.id) | of_its_run, type=Event.Type.RUN_RELEASED)
    for event in releases.order_by("-id")[:MOST_RELEASES]:
        when = moment(event.at, tx.calendar.zone)
        yield f"Run {event.run} was released for one turn by {event.actor}, on {when}."


def _cheaper_option(
    tx: Transaction, balance: Balance, swap: cheaper_answer.Swap, added: int, rate: int
) -> Option:
    asked = swap.instead.asked_of(balance.budget)
    if swap.leaves(balance.budget):
        option = _option(tx, structs.replace(balance, asked=0), CHEAPER, added, 0, 0)
        return option._replace(note="that model does not count here")
    share = savings.share_still_spent(tx, balance.budget, *swap.models)
    lower_rate = rate and max(round(rate * share), 1)
    option = _option(tx, structs.replace(balance, asked=asked), CHEAPER, added, lower_rate, asked)
    if option.note.startswith("not enough"):
        return option
    longer = cheaper_answer.how_much_longer(share)
    return option._replace(note=f"{option.note}, {longer}" if option.note else f"lasts {longer}")


def _option(
    tx: Transaction, balance: Balance, choice: str, added: int, rate: int, largest_ask: int
) -> Option:
    raised = structs.replace(balance, raised=balance.raised + added)
    note = ""
    if raised.verdict is Verdict.REFUSED:
        note = "not enough for the call"
    elif structs.replace(raised, asked=largest_ask).verdict is Verdict.REFUSED:
        note = "not enough for every call"
    elif rate:
        lasts = timedelta(hours=min(raised.left / rate, 24 * 3650))
        if raised.resets_at and tx.now + lasts >= raised.resets_at:
            note = "lasts until it refills"
        else:
            note = f"lasts about {about(lasts)}".replace("about under", "under")
    return Option(choice, LABELS[choice], show(raised.effective, raised.budget.unit), note)
