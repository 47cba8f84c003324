"""Well-known providers, to fill in the form that adds one. The key of each is its usual name."""

from typing import NamedTuple


class Preset(NamedTuple):
    title: str
    api: str
    # An owner replaces a part in braces.
    url: str
    hint: str = ""
    pass_through: bool = False
    is_free: bool = False


PRESETS = {
    "openai": Preset("OpenAI", "openai", "https://api.openai.com/v1"),
    "anthropic": Preset("Anthropic", "anthropic", "https://api.anthropic.com"),
    "claude": Preset(
        "Claude subscription",
        "anthropic",
        "https://api.anthropic.com",
        "Leave the key empty. Each Claude Code sends the sign-in of its own subscription.",
        pass_through=True,
    ),
    "gemini": Preset("Gemini", "gemini", "https://generativelanguage.googleapis.com"),
    "openrouter": Preset("OpenRouter", "openai", "https://openrouter.ai/api/v1"),
    "azure": Preset(
        "Azure OpenAI",
        "openai",
        "https://{resource}.openai.azure.com/openai/v1",
        "Put the name of your resource in place of {resource}. Agents name a deployment as the "
        "model.",
    ),
    "bedrock": Preset(
        "Amazon Bedrock",
        "openai",
        "https://bedrock-runtime.{region}.amazonaws.com/openai/v1",
        "Put your region, such as us-east-1, in place of {region}, and give a Bedrock API key. "
        "A short-term one has to be replaced within 12 hours.",
    ),
    "groq": Preset("Groq", "openai", "https://api.groq.com/openai/v1"),
    "deepseek": Preset("DeepSeek", "openai", "https://api.deepseek.com/v1"),
    "xai": Preset("xAI", "openai", "https://api.x.ai/v1"),
    "mistral": Preset("Mistral", "openai", "https://api.mistral.ai/v1"),
    "local": Preset(
        "A local server",
        "openai",
        "http://127.0.0.1:11434/v1",
        "This is Ollama's usual address, as seen from Spendgate's own machine. Change the port "
        "for another server. Most need no key.",
        is_free=True,
    ),
}
