"""A body is read the same whether or not earlier requests have had its messages."""

import json
import random

import pytest

from budgets.rules.errors import Rejected
from spendgate.gateway.apis import APIS
from spendgate.gateway.apis.base import Incoming
from spendgate.gateway.read import fields, messages, stored_things

FIRST = '{"role": "user", "content": "Mend the test."}'
SECOND = '{"role": "system", "content": "Be brief."}'
THIRD = '{"role": "user", "content": [{"type": "file", "file": {"file_id": "file-1"}}]}'
NEW = '{"role": "user", "content": "Go on."}'
DEEP = "[" * 199 + "]" * 199


@pytest.fixture(autouse=True)
def earlier_request(monkeypatch):
    monkeypatch.setattr(messages, "_known", {})
    messages.decode(f'{{"messages": [{FIRST}, {SECOND}, {THIRD}, "messages", 1]}}'.encode())


@pytest.fixture
def decoded_bytes(monkeypatch):
    """All that the strict decoder is given from here on."""
    given, decode = bytearray(), fields.decode_value

    def noted(text, **options):
        given.extend(text)
        return decode(text, **options)

    monkeypatch.setattr(fields, "decode_value", noted)
    return given


def result(decode, body):
    try:
        return json.dumps(decode(body))
    except Rejected as rejected:
        return rejected.category, str(rejected)


ODD_BODIES = {
    "compact": f'{{"messages":[{FIRST},{SECOND},{NEW}],"max_tokens":5}}',
    "indented": f'{{\n "messages": [\n  {FIRST},\n  {SECOND},\n  {NEW}\n ]\n}}',
    "uneven commas": f'{{"messages": [{FIRST},{SECOND} , {THIRD}, {NEW}]}}',
    "commas that could hide one": f'{{"messages": [{FIRST},    {SECOND},{THIRD},"x",{NEW}]}}',
    "all known": f'{{"messages": [{FIRST}, {SECOND}]}}',
    "known after new": f'{{"messages": [{NEW}, {FIRST}]}}',
    "none": '{"messages": []}',
    "no list": f'{{"messages": {FIRST}}}',
    "no object": f"[{FIRST}]",
    "mark of UTF-8": f'\ufeff{{"messages": [{FIRST}]}}',
    "escaped name": f'{{"mess\\u0061ges": [{FIRST}, {NEW}]}}',
    "also in another field": f'{{"system": [{FIRST}], "messages": [{FIRST}, {NEW}]}}',
    "also in a field within": f'{{"a": {{"messages": [{FIRST}]}}, "messages": [{FIRST}]}}',
    "also as the name": '{"messages": ["messages"]}',
    "also within a number": '{"max_tokens": 1000, "messages": [1]}',
    "messages twice": f'{{"messages": [{FIRST}], "max_tokens": 9, "messages": [{FIRST}]}}',
    "cap twice": f'{{"max_tokens": 9, "messages": [{FIRST}], "max_tokens": 1}}',
    "name twice in a new one": f'{{"messages": [{FIRST}, {{"role": "user", "role": "tool"}}]}}',
    "half a character": f'{{"messages": [{FIRST}, "\\ud83d"]}}',
    "too deep": f'{{"messages": [{FIRST}, [{DEEP}]]}}',
    "too large a number": f'{{"messages": [{FIRST},\n {SECOND},\n {"9" * 5000}]}}',
    "cut short": f'{{"messages": [{FIRST}, {SECOND}',
}


@pytest.mark.parametrize("name", ODD_BODIES)
def test_an_odd_body_gives_what_the_strict_decoder_gives_each_time(name):
    body = ODD_BODIES[name].encode()
    assert [result(messages.decode, body) for _ in range(2)] == [result(fields.decode, body)] * 2


def test_so_does_a_body_that_is_damaged_at_random():
    chance, accepted = random.Random(1), 0
    bodies = [body.encode() for body in ODD_BODIES.values() if len(body) < 300]
    marks = [bytes([mark]) for mark in b'"\\,:[]{} \n\x0b\x00\xff1']
    for _ in range(20_000):
        body, other = chance.choice(bodies), chance.choice(bodies)
        at, length = chance.randrange(len(body)), chance.choice([0, 0, 1, 9])
        put = chance.choice([*marks, b"", other[chance.randrange(len(other)) :][:50]])
        body = body[:at] + put + body[at + length :]
        expected = result(fields.decode, body)
        assert result(messages.decode, body) == expected, body
        accepted += isinstance(expected, str)
    assert accepted > 2000


@pytest.mark.parametrize(
    ("api", "route"), [("anthropic", "v1/messages"), ("openai", "v1/chat/completions")]
)
def test_a_call_decodes_only_its_new_messages_and_is_sized_as_if_all_were_new(
    api, route, decoded_bytes
):
    def read(known, *conversation):
        body = f'{{"model": "m", "max_tokens": 5, "messages": [{", ".join(conversation)}]}}'
        return APIS[api].find("POST", route).route.read(Incoming(body.encode(), known_pieces=known))

    def sizes(prompt):
        return [(piece.text_bytes, piece.digest) for piece in prompt.messages]

    known = {}
    read(known, FIRST, SECOND)
    decoded_bytes.clear()
    _, prompt = read(known, FIRST, SECOND, NEW)
    assert b"Go on." in decoded_bytes
    assert b"Mend the test." not in decoded_bytes
    assert sizes(prompt) == sizes(read(None, FIRST, SECOND, NEW)[1])


def test_known_messages_can_be_looked_at_in_every_way_and_sent_on():
    body = f'{{"messages": [{FIRST}, {SECOND}, {THIRD}, {NEW}]}}'.encode()
    whole = json.loads(body)
    assert messages.decode(body)["messages"][-3:] == whole["messages"][-3:]
    assert list(reversed(messages.decode(body)["messages"])) == whole["messages"][::-1]
    assert json.loads(fields.encode(messages.decode(body))) == whole
    assert stored_things.files_in(messages.decode(body)) == ["file-1"]
    assert stored_things.are_named_in(messages.decode(body))


def test_the_systems_messages_are_found_without_decoding_the_others(decoded_bytes):
    content = messages.decode(f'{{"messages": [{FIRST}, {SECOND}, {NEW}]}}'.encode())
    assert messages.of_system(content) == [json.loads(SECOND)]
    assert b"Mend the test." not in decoded_bytes


def test_they_are_still_found_once_all_messages_have_been_forgotten(monkeypatch):
    monkeypatch.setattr(messages, "MAX_KNOWN", 5)
    content = messages.decode(f'{{"messages": [{FIRST}, {SECOND}, {NEW}]}}'.encode())
    assert not messages._known
    assert messages.of_system(content) == [json.loads(SECOND)]
