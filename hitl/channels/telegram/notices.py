"""Which events are told on Telegram. This runs under the lock, and only writes deliveries."""

from budgets.models import Event
from budgets.rules.windows import RUN_WINDOWS
from hitl.approvals import card_view
from hitl.channels.telegram import chats, floods
from hitl.channels.telegram.messages import Message, listed
from hitl.models import Delivery, Outbox
from hitl.outbox.deliveries import State

Type = Event.Type
MOVES_A_LIMIT = (Type.RAISE_GRANTED, Type.RAISE_UNDONE, Type.LIMITS_CHANGED)
WIDENS = (Type.RAISE_GRANTED, Type.LIMITS_CHANGED, Type.SCOPE_UNFROZEN, Type.RUN_RELEASED)
TYPES = {Type.CARD_OPENED, Type.CARD_CLOSED, Type.BUDGET_WARNING, *MOVES_A_LIMIT, *WIDENS}
MAX_DIFF_LINES = 20


def post(events: list[Event]) -> None:
    events = [event for event in events if event.type in TYPES]
    if events and (chat := chats.for_cards()):
        _announce(chats.outbox_of(chat), events)
    if closed := [event.card for event in events if event.type == Type.CARD_CLOSED]:
        _show_outcomes(closed)
    if any(event.type in MOVES_A_LIMIT for event in events):
        # A waiting card's buttons name the limit that they lead to.
        waiting = card_view.pending().filter(request=None).values("id")
        copies = Delivery.objects.filter(kind=Delivery.Kind.CARD, card__in=waiting)
        copies = copies.filter(state__in=[State.SENT, State.WAITING])
        Delivery.objects.bulk_create(chats.edit_of(copy) for copy in copies)


def catch_up() -> None:
    """Send the cards that were raised while there was no bot, or no chat for them."""
    if chat := chats.for_cards():
        outbox = chats.outbox_of(chat)
        missed = chats.cards_without(outbox, State.WAITING, State.SENT, State.FOLDED, State.FAILED)
        Delivery.objects.bulk_create(
            chats.card_for(outbox, card.id, is_urgent=card.state.scope == "brain")
            for card in missed
        )


def _announce(outbox: Outbox, events: list[Event]) -> None:
    queued, warned = [], []
    for event in events:
        data = event.data
        if event.type == Type.CARD_OPENED:
            queued.append(chats.card_for(outbox, event.card, is_urgent=data["scope"] == "brain"))
        elif event.type == Type.BUDGET_WARNING and data["window"] not in RUN_WINDOWS:
            budget = [data["scope"], data["id"] or "", data["window"], data["unit"]]
            warned.append({"summary": event.summary, "budget": budget})
        elif event.channel == "terminal" and event.type in WIDENS and data.get("widens", True):
            what = listed(data.get("diff", [event.summary]), MAX_DIFF_LINES)
            chats.say(outbox, Message(f"Done from the terminal, by {event.actor}\n{what}"))
    if warned:
        queued.insert(0, Delivery(outbox=outbox, kind=Delivery.Kind.WARNING, body={"all": warned}))
    Delivery.objects.bulk_create(queued)


def _show_outcomes(card_ids: list[str]) -> None:
    """A copy that is being sent this moment is still waiting, and is edited afterwards."""
    copies = Delivery.objects.filter(card__in=card_ids)
    shown = copies.filter(state__in=[State.SENT, State.WAITING])
    Delivery.objects.bulk_create(chats.edit_of(copy) for copy in shown)
    for outbox in Outbox.objects.filter(id__in=copies.filter(state=State.FOLDED).values("outbox")):
        floods.refresh_summary(outbox)
