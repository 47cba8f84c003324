"""Every channel, by its name."""

from hitl.channels.base import Channel
from hitl.channels.telegram.sending import Telegram

CHANNELS: dict[str, Channel] = {channel.name: channel for channel in [Telegram()]}


def chat_names() -> list[str]:
    return [name for name, channel in CHANNELS.items() if channel.is_chat]
