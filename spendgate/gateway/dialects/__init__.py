"""A dialect is all that the gateway knows about one provider's API."""

from spendgate.gateway.dialects.anthropic import Anthropic
from spendgate.gateway.dialects.base import Dialect
from spendgate.gateway.dialects.gemini import Gemini
from spendgate.gateway.dialects.openai import OpenAI

DIALECTS: dict[str, Dialect] = {
    dialect.name: dialect for dialect in (OpenAI(), Anthropic(), Gemini())
}
