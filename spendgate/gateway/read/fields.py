"""Decodes a JSON body. What a provider might read otherwise than the gateway does is refused."""

import re
from codecs import BOM_UTF8
from collections.abc import Container, Iterable
from typing import Annotated, Any, TypeVar, cast

import jiter
import msgspec
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from budgets.pricing.usage import MAX_MODEL
from budgets.rules import causes
from budgets.rules.errors import Invalid, Rejected
from budgets.rules.names import clean_name
from spendgate.http.bodies import check_long_numbers, check_value_count

# The decoder's own limit.
MAX_DEPTH = 200

# An escaped backslash, a character that is escaped as two halves, or one half alone.
_ESCAPE = re.compile(rb"(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f]..", re.IGNORECASE)
_TOP_LEVEL = msgspec.json.Decoder(dict[str, msgspec.Raw])


def _whole_number(value: object) -> object:
    """Some JSON writers give every number a decimal point."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


Whole = Annotated[int, BeforeValidator(_whole_number)]
Cap = Annotated[Whole, Field(ge=0)]
Label = Annotated[str, AfterValidator(lambda text: clean_name(text, MAX_MODEL))]


class Fields(BaseModel):
    """The fields that decide what a call can cost. The rest are the provider's to judge."""

    # Servers disagree on what "false", "10" or true means in place of another type.
    model_config = ConfigDict(strict=True)


F = TypeVar("F", bound=Fields)


def parse(body: bytes, form: type[F]) -> tuple[dict[str, Any], F]:
    content = decode(body)
    return content, fields_of(content, form)


def check_size(body: bytes) -> None:
    check_value_count(body)
    check_long_numbers(body)


def decode(body: bytes) -> dict[str, Any]:
    check_size(body)
    return decode_object(body)


def decode_object(body: bytes) -> dict[str, Any]:
    """For a body whose size has been checked."""
    content = decode_value(body.removeprefix(BOM_UTF8))
    if not isinstance(content, dict):
        raise Invalid("must be a JSON object", field="body")
    return content


class _Unread(dict[str, Any]):
    """Each field stays as the bytes that it came in until it is looked at."""

    def __getitem__(self, name: str) -> Any:
        if isinstance(value := super().__getitem__(name), msgspec.Raw):
            value = self[name] = decode_value(bytes(value))
        return value

    def get(self, name: str, default: Any = None) -> Any:
        return self[name] if name in self else default  # noqa: SIM401


def for_editing(body: bytes | memoryview) -> dict[str, Any]:
    """So a cap is written into a request without its conversation being decoded or copied."""
    start = len(BOM_UTF8) if body[: len(BOM_UTF8)] == BOM_UTF8 else 0
    try:
        return _Unread(_TOP_LEVEL.decode(memoryview(body)[start:]))
    except (msgspec.DecodeError, RecursionError):
        return decode(bytes(body))


def object_for_editing(content: dict[str, Any], name: str) -> dict[str, Any]:
    """The same for an object in what `for_editing` gave."""
    if isinstance(unread := dict.get(content, name), msgspec.Raw):
        content[name] = for_editing(memoryview(unread))
    return cast(dict[str, Any], content[name])


def with_field(body: bytes, name: str, value: object) -> bytes:
    """Splices a field into an object that has others but not this one, without reading it again."""
    return b"".join([memoryview(body)[: body.rindex(b"}")], b",", encode({name: value})[1:]])


def encode(content: dict[str, Any]) -> bytes:
    return msgspec.json.encode(content)


def decode_value(text: bytes, *, is_mended: bool = False) -> Any:
    try:
        return jiter.from_json(
            text, allow_inf_nan=False, cache_mode="keys", catch_duplicate_keys=True
        )
    except ValueError as error:
        cause = str(error)
    if ("hex escape" in cause or "surrogate" in cause) and not is_mended:
        # A program that cuts a text short can leave half of a character at its end.
        return decode_value(_ESCAPE.sub(lambda found: found[1] or b"\\ufffd", text), is_mended=True)
    if twice := re.match(r'Detected duplicate key "(.*)" at', cause):
        raise Invalid(f"has the key {twice[1][:60]!r} twice in one object", field="body")
    if cause.startswith("recursion limit"):
        message = f"The body is not JSON that can be metered: it is nested over {MAX_DEPTH} deep."
        raise Rejected("malformed", message)
    raise Rejected("malformed", f"The body is not JSON in UTF-8: {cause[:200]}.")


def fields_of(content: dict[str, Any], form: type[F]) -> F:
    names = form.model_fields.keys()
    check_spelling(content, names)
    try:
        return form.model_validate({name: content[name] for name in names & content.keys()})
    except ValidationError as errors:
        raise invalid(errors) from None


def check_spelling(given: Iterable[str], names: Container[str]) -> None:
    """Servers written in Go match names in any case."""
    for name in given:
        if name not in names and name.casefold() in names:
            raise Invalid(f'must be written "{name.casefold()}"', field=name)


def invalid(errors: ValidationError, field: str = "") -> Invalid:
    problem = errors.errors()[0]
    return Invalid(causes.of_validation(problem), field=field or str(problem["loc"][0]))
