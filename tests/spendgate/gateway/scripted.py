"""A fake provider that gives the answers that a test has written out, on any route."""

import json
from contextlib import suppress
from dataclasses import dataclass, field

from aiohttp import web

from tests.support.providers import Provider


@dataclass
class Answer:
    pieces: list
    content_type: str
    status: int = 200
    headers: dict = field(default_factory=dict)


def whole(content, status=200, headers=None):
    return Answer([json.dumps(content).encode()], "application/json", status, headers or {})


def stream(*events, headers=None):
    pieces = [f"data: {json.dumps(event)}\r\n\r\n".encode() for event in events]
    return Answer(pieces, "text/event-stream", headers=headers or {})


class ScriptedProvider(Provider):
    """`plan(hold_after=…)` and `plan(break_after=…)` work as they do for the plain fake."""

    def will_answer(self, *answers):
        """The last of them is repeated."""
        self._answers = list(answers)

    @property
    def bodies(self):
        return [json.loads(call.body) for call in self.calls]

    async def _answer(self, request, call, plan):
        answer = self._answers.pop(0) if len(self._answers) > 1 else self._answers[0]
        headers = {"content-type": answer.content_type, **answer.headers}
        response = web.StreamResponse(status=answer.status, headers=headers)
        with suppress(ConnectionError):
            await response.prepare(request)
            for index, piece in enumerate(answer.pieces):
                await self._interrupt(request, plan, index)
                await response.write(piece)
        return response
