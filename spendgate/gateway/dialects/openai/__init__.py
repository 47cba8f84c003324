"""OpenAI's APIs, which many other providers and local servers also speak."""

from typing import Any

from spendgate.gateway.dialects import shared
from spendgate.gateway.dialects.base import SEGMENT, Dialect, Error, Route
from spendgate.gateway.dialects.openai import audio, chat, embeddings, images, responses


class OpenAI(Dialect):
    name = "openai"
    routes = (
        Route("POST", "chat/completions", chat.read),
        Route("POST", "responses", responses.read),
        Route("POST", "responses/compact", responses.read_compaction),
        Route("POST", "embeddings", embeddings.read),
        Route("POST", "images/generations", images.read),
        Route("POST", "images/edits", images.read),
        Route("POST", "audio/speech", audio.read_speech),
        Route("POST", "audio/transcriptions", audio.read_recording),
        Route("POST", "audio/translations", audio.read_recording),
        Route("POST", "responses/input_tokens"),
        # A conversation only stores items. They are paid for by the calls that read them.
        Route("POST", f"conversations(/{SEGMENT}(/items)?)?"),
        Route("GET", f"conversations/{SEGMENT}(/items(/{SEGMENT})?)?"),
        Route("DELETE", f"conversations/{SEGMENT}(/items/{SEGMENT})?"),
        Route("GET", f"models(/{SEGMENT})?"),
    )

    def provider_path(self, version: str, rest: str) -> str:
        """The SDK's base address already ends in the version."""
        return rest

    def key_header(self, key: str, came_in: str) -> tuple[str, str]:
        return "authorization", f"Bearer {key}"

    def error_body(self, error: Error) -> dict[str, Any]:
        return {"error": shared.error_object(error)}

    def is_out_of_credit(self, error: object) -> bool:
        return shared.is_out_of_credit(error)
