"""OpenAI's Audio API: speech from a text, and a text from a recording."""

import math
from typing import Annotated

from pydantic import Field
from python_multipart.multipart import File
from tinytag import TinyTag, TinyTagException

from budgets.pricing.usage import Usage
from spendgate.gateway import bodies, forms
from spendgate.gateway.bodies import Label
from spendgate.gateway.dialects.base import Call, Incoming
from spendgate.gateway.dialects.openai import uploads
from spendgate.gateway.input_size import most_tokens
from spendgate.gateway.reservation import WorstCase

# These bill by tokens. The other models bill speech by characters and recordings by seconds.
_BILLED_BY_TOKENS = "gpt-4o"
# From OpenAI's own prices for a minute: about 1,000 tokens heard, or 1,250 spoken.
HEARD_TOKENS_PER_SECOND = 17
SPOKEN_TOKENS_PER_CHARACTER = 1.5
# A fast speaker says about five tokens a second.
WRITTEN_TOKENS_PER_SECOND = 10
# A reservation for speech allows for a voice this many times slower than usual.
SLOW_VOICE = 2
# A recording that does not state its length is taken to have 16 kbit/s, which is low.
ASSUMED_BYTES_PER_SECOND = 2000
# No speech codec needs less.
LEAST_BYTES_PER_SECOND = 500
# Groq bills a shorter recording as this long.
LEAST_SECONDS = 10


class SpeechFields(bodies.Fields):
    model: Label
    input: str = ""
    instructions: str | None = None
    speed: Annotated[float, Field(ge=0.1)] | None = None
    stream_format: str | None = None


class RecordingFields(bodies.Fields):
    model: Label
    prompt: str = ""
    stream: bool | None = None


def read_speech(incoming: Incoming) -> Call:
    """The answer is the audio itself. It has a usage only when it is asked for as events."""
    _, fields = bodies.parse(incoming.body, SpeechFields)
    worst = WorstCase(fields.model)
    if fields.model.startswith(_BILLED_BY_TOKENS):
        spoken = math.ceil(len(fields.input) * SPOKEN_TOKENS_PER_CHARACTER / (fields.speed or 1))
        worst.input = most_tokens(fields.input + (fields.instructions or ""))
        worst.cap, worst.output_kind = spoken * SLOW_VOICE, "output_audio"
        note = "The audio came with no usage, so its tokens were estimated from the text."
        unreported = Usage(worst.model, {"input": worst.input, "output_audio": spoken}, note=note)
    else:
        worst.add_extra("input_characters", len(fields.input))
        unreported = Usage(worst.model, dict(worst.extras))
    is_stream = fields.stream_format == "sse"
    return Call(incoming.body, worst, uploads.LastEventMeter(), is_stream, unreported=unreported)


def read_recording(incoming: Incoming) -> Call:
    """An answer as plain text or subtitles has no usage."""
    form = forms.parse(incoming.body, incoming.content_type)
    fields = uploads.fields_of(form, RecordingFields)
    seconds = sum(_seconds_of(file) for _, file in form.files)
    worst = WorstCase(fields.model, is_batch=True)
    if fields.model.startswith(_BILLED_BY_TOKENS):
        worst.input = seconds * HEARD_TOKENS_PER_SECOND + most_tokens(fields.prompt)
        worst.input_kind = "input_audio"
        # A long recording is transcribed in pieces, so no one answer's length limits the whole.
        worst.cap, worst.choices = WRITTEN_TOKENS_PER_SECOND, max(seconds, 1)
        counts = {"input_audio": worst.input, "output": seconds * WRITTEN_TOKENS_PER_SECOND}
    else:
        worst.add_extra("audio_seconds", max(seconds, LEAST_SECONDS))
        counts = {"audio_seconds": seconds}
    note = "The answer had no usage, so it was charged by the length of the recording."
    return Call(
        incoming.body,
        worst,
        uploads.LastEventMeter(),
        asks_for_stream=bool(fields.stream),
        content_type=incoming.content_type,
        unreported=Usage(worst.model, counts, note=note),
    )


def _seconds_of(file: File) -> int:
    try:
        stated = TinyTag.get(file_obj=file.file_object, tags=False).duration or 0
    except TinyTagException:
        stated = 0
    # A recorder that streams its file cannot know the length, and states none or a huge one.
    if 0 < stated <= file.size / LEAST_BYTES_PER_SECOND:
        return math.ceil(stated)
    return math.ceil(file.size / ASSUMED_BYTES_PER_SECOND)
