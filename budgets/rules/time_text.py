"""Times and durations, worded for people."""

from datetime import datetime, timedelta, tzinfo


def about(duration: timedelta) -> str:
    """Such as "40 minutes" or "3 days"."""
    seconds = duration.total_seconds()
    for word, size, from_count in (("day", 86_400, 2), ("hour", 3600, 1.5), ("minute", 60, 1)):
        if seconds >= size * from_count:
            count = round(seconds / size)
            return f"{count:,} {word}{'' if count == 1 else 's'}"
    return "under a minute"


def moment(at: datetime, zone: tzinfo) -> str:
    """Such as "Tue 10 Mar, 00:00 KST"."""
    local = at.astimezone(zone)
    return f"{local:%a} {local.day} {local:%b, %H:%M %Z}"
