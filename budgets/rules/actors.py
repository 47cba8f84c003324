from typing import NamedTuple


class Actor(NamedTuple):
    """Who decides, and through which channel: dashboard, telegram, terminal, api or mcp."""

    name: str
    channel: str


NOBODY = Actor("", "")
