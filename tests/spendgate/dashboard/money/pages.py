import re
from html import unescape

from django.utils.html import strip_tags


def text_of(response):
    """What a page says, on one line."""
    spaced = re.sub(r"(</(td|th|dt|dd|li|p|div|span|strong)>)", r"\1 ", response.text)
    return " ".join(unescape(strip_tags(spaced)).split()).replace(" ,", ",")


def spend_on_days(agent, clock, amounts, month="2026-03", **place):
    """Spend each amount at noon of its day."""
    for day, usd in amounts.items():
        clock(f"{month}-{day:02}T12:00Z")
        agent.spend(usd, **place)
