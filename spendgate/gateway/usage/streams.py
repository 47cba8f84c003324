"""Splits a stream into events for its meter, and holds back the end of it.

Nearly all events hold only a few more words of the answer. Those are passed on unparsed.
"""

from spendgate.gateway.usage.meter import Meter, decoded

_NAMING_FIELDS = (b"event:", b"id:")


def is_event_stream(start: bytes) -> bool:
    return start.lstrip().startswith((b"data:", b":", *_NAMING_FIELDS))


class EventStream:
    """The end is held until the cost is booked. With `holds_cuts`, so is any sign of a cut."""

    def __init__(self, meter: Meter, *, holds_cuts: bool) -> None:
        self._meter, self._holds_cuts = meter, holds_cuts
        # What has come of an event that is not yet whole.
        self._unfinished = bytearray()
        # The lines that name an event. They go wherever its data goes.
        self._naming = bytearray()
        self._held = bytearray()
        self._is_hiding = False
        # An event without any of these is not parsed. Until the first has been, there are none.
        self._signs: tuple[bytes, ...] = ()

    @property
    def kept_bytes(self) -> int:
        return len(self._unfinished) + len(self._naming) + len(self._held)

    def feed(self, chunk: bytes) -> bytes:
        """Returns what to pass on now."""
        is_whole_events = chunk.endswith(b"\n\n") and not self._unfinished
        if is_whole_events and self._signs and not (self._naming or self._is_hiding):
            for sign in self._signs:
                # For bytes, `in` first raises and catches an exception, and takes twice as long.
                if chunk.find(sign) >= 0:
                    break
            else:
                return self._meter.skip(chunk)
        self._unfinished += chunk
        return self._take_lines(self._unfinished.rfind(b"\n") + 1) if b"\n" in chunk else b""

    def finish(self) -> bytes:
        """For a stream whose last line has no end."""
        return self._take_lines(len(self._unfinished))

    def held(self) -> bytes:
        return bytes(self._held)

    def rest(self) -> bytes:
        """What has come after the last whole event."""
        return bytes(self._naming + self._unfinished)

    def _take_lines(self, end: int) -> bytes:
        lines = bytes(self._unfinished[:end])
        del self._unfinished[:end]
        passed, meter, at = [], self._meter, 0
        while at < end:
            if plain := self._plain_events(lines, at):
                passed.append(meter.skip(plain))
                at += len(plain)
                continue
            # The rest of this event, line by line.
            event_end = lines.find(b"\n\n", at) + 2
            event = lines[at : event_end if event_end > 1 else end]
            at += len(event)
            for line in event.splitlines(keepends=True):
                if line.startswith(_NAMING_FIELDS):
                    self._naming += line
                    continue
                if self._read(line):
                    suspects_cut = self._holds_cuts and (meter.hit_cap or meter.may_have_hit_cap)
                    if meter.has_ended or suspects_cut:
                        self._held += self._naming + line
                        self._signs = ()
                    else:
                        passed.append(bytes(self._naming + line))
                self._naming.clear()
        return b"".join(passed)

    def _plain_events(self, lines: bytes, start: int) -> bytes:
        """The whole events from `start` up to the first that the meter has to see."""
        if not self._signs or self._naming or self._is_hiding:
            return b""
        end = len(lines)
        for sign in self._signs:
            if (found := lines.find(sign, start, end)) >= 0:
                end = found
        last_break = lines.rfind(b"\n\n", start, end)
        return lines[start : last_break + 2] if last_break >= 0 else b""

    def _read(self, line: bytes) -> bool:
        """Returns whether the line is for the caller."""
        was_hiding, self._is_hiding, meter = self._is_hiding, False, self._meter
        if not line.startswith(b"data:"):
            return not (was_hiding and line.isspace())
        data = line[5:].strip()
        if data == b"[DONE]":
            meter.has_ended, meter.has_final_usage = True, bool(meter.response.get("usage"))
        elif isinstance(event := decoded(data), dict):
            meter.read_event(event)
            self._is_hiding = meter.hides(event)
            self._signs = () if self._held else meter.signs
        return not self._is_hiding
