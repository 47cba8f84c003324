"""OpenAI's Embeddings API."""

from spendgate.gateway import bodies
from spendgate.gateway.dialects import shared
from spendgate.gateway.dialects.base import Call, Incoming
from spendgate.gateway.dialects.openai.chat import ChatMeter
from spendgate.gateway.dialects.openai.generation import GenerationFields
from spendgate.gateway.input_size import InputReader


def read(incoming: Incoming) -> Call:
    content, fields = bodies.parse(incoming.body, GenerationFields)
    worst = shared.start_worst_case(content, fields, fields.service_tier)
    worst.is_batch = True
    worst.input = InputReader(numbers_are_tokens=True).piece(content.get("input")).most_tokens()
    return Call(incoming.body, worst, ChatMeter())
