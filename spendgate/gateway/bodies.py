"""Reads a request's body. What a provider might read otherwise than the gateway does is refused."""

import asyncio
import json
from collections.abc import Callable
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, Field, ValidationError

from budgets.pricing.usage import MAX_MODEL
from budgets.rules.errors import Invalid, Rejected
from budgets.rules.names import clean_name

T = TypeVar("T")

MAX_BODY = 32 * 1024 * 1024
LARGE_BODY = 128 * 1024

Cap = Annotated[int, Field(ge=0)]
Label = Annotated[str, AfterValidator(lambda text: clean_name(text, MAX_MODEL))]


class Fields(BaseModel):
    """The fields that decide what a call can cost. The rest are the provider's to judge."""


F = TypeVar("F", bound=Fields)


async def off_the_loop_if_large(function: Callable[[bytes], T], body: bytes) -> T:
    return await asyncio.to_thread(function, body) if len(body) > LARGE_BODY else function(body)


def parse(body: bytes, form: type[F]) -> tuple[dict[str, Any], F]:
    try:
        content = _decoder.decode(body.decode("utf-8-sig"))
    except Invalid:
        raise
    except (ValueError, RecursionError) as error:
        cause = error if isinstance(error, json.JSONDecodeError) else "it cannot be read"
        raise Rejected("malformed", f"The body is not JSON in UTF-8: {cause}.") from None
    if not isinstance(content, dict):
        raise Invalid("must be a JSON object", field="body")
    names = form.model_fields.keys()
    for name in content:
        # Servers written in Go match names in any case.
        if name not in names and name.casefold() in names:
            raise Invalid(f'must be written "{name.casefold()}"', field=name)
    try:
        fields = form.model_validate({name: content[name] for name in names & content.keys()})
    except ValidationError as errors:
        raise invalid(errors) from None
    return content, fields


def invalid(errors: ValidationError, field: str = "") -> Invalid:
    problem = errors.errors()[0]
    message = problem["msg"].removeprefix("Value error, ")
    return Invalid(message[0].lower() + message[1:], field=field or str(problem["loc"][0]))


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    content = dict(pairs)
    if len(content) < len(pairs):
        seen = set()
        for name, _ in pairs:
            if name in seen:
                raise Invalid(f"has the key {name[:60]!r} twice in one object", field="body")
            seen.add(name)
    return content


_decoder = json.JSONDecoder(object_pairs_hook=_without_repeats)
