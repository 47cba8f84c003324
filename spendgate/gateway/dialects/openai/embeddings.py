"""OpenAI's Embeddings API."""

from spendgate.gateway import bodies, reservation
from spendgate.gateway.dialects import shared
from spendgate.gateway.dialects.base import Call
from spendgate.gateway.dialects.openai.chat import ChatMeter
from spendgate.gateway.dialects.openai.generation import GenerationFields


def read(body: bytes) -> Call:
    content, fields = bodies.parse(body, GenerationFields)
    worst = shared.start_worst_case(content, fields, fields.service_tier)
    worst.is_batch = True
    reservation.add_input(worst, content.get("input"))
    return Call(body, worst, ChatMeter())
