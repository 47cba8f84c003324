"""A message to owners, in no channel's markup. Its text is plain, so callers' names stay text."""

from dataclasses import dataclass, field
from typing import Any

from django.conf import settings

# The name of one of `interactions.actions.ACTIONS`, and then its arguments.
Action = list[Any]
Button = tuple[str, Action]

MAX_LISTED = 10


@dataclass(frozen=True)
class Message:
    """The first of several lines is its heading. Outboxes store these fields by name."""

    text: str
    buttons: list[list[Button]] = field(default_factory=list)
    # What typing an amount does. The typed text becomes the action's next argument.
    on_reply: Action | None = None
    # The id of the person's message that this one answers.
    reply_to: int | None = None
    is_silent: bool = False
    # How to give the amount, for a channel where that is done by replying.
    reply_hint: str = ""
    # The dashboard's page for it.
    path: str = ""
    # In a chat with topics: the one to write in, or 0 for the general one. None is the cards'.
    topic: int | None = None

    @property
    def link(self) -> str:
        """Empty if it has no page, or this process does not know the dashboard's address."""
        return settings.SPENDGATE_URL + self.path if settings.SPENDGATE_URL and self.path else ""


def listed(lines: list[str], most: int = MAX_LISTED) -> str:
    more = [f"…and {len(lines) - most:,} more."] if len(lines) > most else []
    return "\n".join([*lines[:most], *more])


def paragraphs(*parts: str) -> str:
    return "\n\n".join(part for part in parts if part)


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}…"
