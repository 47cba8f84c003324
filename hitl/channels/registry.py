"""Every channel, by its name."""

from hitl.channels.base import Channel
from hitl.channels.email.sending import Email
from hitl.channels.slack.sending import Slack
from hitl.channels.telegram.sending import Telegram

CHANNELS: dict[str, Channel] = {each.name: each for each in (Telegram(), Slack(), Email())}


def chat_names() -> list[str]:
    return [name for name, channel in CHANNELS.items() if channel.is_chat]
