"""What the bot says. It is sent as plain text, so that callers' names can never be markup."""

from dataclasses import dataclass, field
from typing import Any

from django.conf import settings
from django.template.defaultfilters import pluralize

from budgets.models import Incident, Run
from budgets.reports.top_spenders import Spender
from budgets.rules.amounts import show
from budgets.rules.limits import Budget, subject
from budgets.runs import owner_actions, serializers
from budgets.store.transaction import Transaction
from hitl.approvals import answers, card_view
from hitl.approvals.card_view import CardView
from hitl.models import Card

# The name of one of the actions, and then its arguments.
Action = list[Any]
Button = tuple[str, Action]

MAX_LISTED = 10
SHOW_CARDS: Button = ("Show the next cards", ["show_cards"])


@dataclass(frozen=True)
class Message:
    """The first of several lines is shown in bold."""

    text: str
    buttons: list[list[Button]] = field(default_factory=list)
    # What a reply does. The text of the reply becomes the action's next argument.
    on_reply: Action | None = None
    reply_to: int | None = None
    is_silent: bool = False


def listed(lines: list[str], most: int = MAX_LISTED) -> str:
    more = [f"…and {len(lines) - most:,} more."] if len(lines) > most else []
    return "\n".join([*lines[:most], *more])


def card(tx: Transaction, view: CardView) -> Message:
    head = f"{view.title}\n{view.summary}"
    if not view.state.is_pending:
        return Message(f"{head}\n\n{view.outcome}")
    parts = [head, "\n".join(view.facts)]

    def answer(choice: str) -> Action:
        return ["answer", view.card.id, choice]

    if not isinstance(view.state, Incident):
        decide = [("Approve", answer(answers.APPROVE)), ("Reject", answer(answers.REJECT))]
        return Message("\n\n".join(parts), [decide])
    enough = [view.enough] if view.enough else []
    notes = [f"{o.label}: {o.note}." for o in view.options + enough if o.note]
    parts.append("\n".join([*notes, "For another limit, reply with the amount."]))
    cancel = "Cancel the run" if view.state.window == "run" else "Cancel"
    rows = [
        [(f"{o.label} → {o.limit}", answer(o.choice)) for o in view.options],
        [(f"{o.label} → {o.limit}", answer(o.choice)) for o in enough],
        [(cancel, answer(answers.CANCEL)), *_freeze_buttons(tx, [view.top_spender])],
    ]
    text = "\n\n".join(filter(None, parts))
    return Message(text, [row for row in rows if row], answer(answers.AMOUNT))


def summary(unsent: list[Card]) -> Message:
    if not unsent:
        return Message("No other cards wait now.")
    titles = [f"• {card_view.title_of(card.state.budget)}" for card in unsent]
    where = f"\n\nAll cards: {settings.SPENDGATE_URL}" if settings.SPENDGATE_URL else ""
    head = f"{len(unsent):,} more card{pluralize(unsent)} to answer"
    return Message(f"{head}\n{listed(titles)}{where}", [[SHOW_CARDS]])


def warnings(tx: Transaction, warned: list[dict[str, Any]]) -> Message:
    head = "Warning" if len(warned) == 1 else f"{len(warned):,} warnings"
    warned = sorted(warned, key=lambda warning: warning["budget"][0] != "brain")
    spenders = [card_view.top_spender(tx, Budget(*warning["budget"])) for warning in warned[:3]]
    buttons = [[button] for button in _freeze_buttons(tx, spenders)]
    return Message(f"{head}\n{listed([w['summary'] for w in warned])}", buttons, is_silent=True)


def run(tx: Transaction, run: Run, note: str = "") -> Message:
    [total] = serializers.totals(tx, [run])
    scenario = f" of scenario {run.scenario}" if run.scenario else ""
    lines = [note, f"Run {run.id}{scenario}: {run.state}"]
    lines += [f"{show(total.spent.get('usd', 0))} spent.", run.message]
    verbs = [] if run.has_ended else [[("Accept partial", "accept"), ("Cancel the run", "cancel")]]
    if run.state == Run.State.PAUSED:
        lines.append(owner_actions.release_terms(run))
        verbs.insert(0, [("Resume", "resume"), ("Release one turn", "release")])
    rows = [[(label, ["run", verb, run.id, run.revision]) for label, verb in r] for r in verbs]
    return Message("\n".join(filter(None, lines)), rows)


def brake(verb: str, scope: str, name: str) -> Button:
    """A button that freezes or unfreezes."""
    return f"{verb.capitalize()} {subject(scope, name)}", [verb, scope, name]


def _freeze_buttons(tx: Transaction, spenders: list[Spender | None]) -> list[Button]:
    named = dict.fromkeys((spender.scope, spender.name) for spender in spenders if spender)
    return [brake("freeze", *each) for each in named if each not in tx.rules.frozen]
