"""A call that sets no cap works wherever it would without the gateway, which adds one."""

import pytest

from budgets.models import Turn
from tests.spendgate.gateway.calls import CHAT, RESPONSES, body, the_row
from tests.spendgate.gateway.scripted import whole
from tests.support.cast import set_limit
from tests.support.named_providers import add_provider

ANSWER = whole({"usage": {"prompt_tokens": 10, "completion_tokens": 10}})
WINDOW = "This model's maximum context length is 8192 tokens"
NEW, OLD = "max_completion_tokens", "max_tokens"


def refusal(message, status=400):
    return whole({"error": {"message": message}}, status)


@pytest.fixture
def chat(gateway, scripted):
    """Gives the status, and the caps that each request to the provider had."""
    set_limit("brain day", 1000)

    def chat(*answers, prices="openai", **fields):
        add_provider(scripted, "other", prices=prices)
        scripted.will_answer(*answers)
        asked = {"model": "acme-1", "messages": body(CHAT)["messages"], **fields}
        answer = gateway.post("/via/other/v1/chat/completions", json=asked)
        caps = [{n: each[n] for n in (NEW, OLD) if n in each} for each in scripted.bodies]
        return answer.status_code, caps

    return chat


@pytest.mark.parametrize(
    "words",
    [
        ". However, you requested 135000 tokens (7000 in the messages, 128000 in the completion).",
        ". (6900 in the messages, 100 in the functions, and 128000 in the completion)",
        " and your request has 7000 input tokens (128000 > 8192 - 7000).",
        ". However, you requested about 135000 tokens (6000 of text input, 1000 of tool input, "
        "128000 in the output).",
    ],
)
def test_the_cap_becomes_what_the_input_leaves_of_a_small_window(chat, words):
    assert chat(refusal(WINDOW + words), ANSWER) == (200, [{NEW: 128_000}, {NEW: 1192}])
    assert the_row().fitted_cap == 1192


@pytest.mark.parametrize(("tokens", "tries"), [(8192, 1), (9000, 1), (7000, 2)])
def test_a_window_that_no_cap_fits_ends_the_tries(chat, tokens, tries):
    status, caps = chat(refusal(f"{WINDOW} and your request has {tokens} input tokens."))
    assert (status, len(caps)) == (400, tries)


@pytest.mark.parametrize(
    ("prices", "error", "names"),
    [
        ("openai", refusal(f"Unrecognized request argument supplied: {NEW}"), (NEW, OLD)),
        ("openai", refusal([{"type": "extra_forbidden", "loc": ["body", NEW]}], 422), (NEW, OLD)),
        ("aws", refusal(f"Unsupported parameter: '{OLD}'. Use '{NEW}' instead."), (OLD, NEW)),
    ],
)
def test_the_cap_is_sent_under_the_name_that_the_provider_knows(chat, prices, error, names):
    assert chat(error, ANSWER, prices=prices) == (200, [{name: 128_000} for name in names])


def test_a_call_is_never_sent_with_no_cap_because_both_names_are_refused(chat):
    assert chat(refusal(f"Unknown parameter: {NEW}")) == (400, [{NEW: 128_000}, {OLD: 128_000}])


@pytest.mark.parametrize(
    "words", [f"Unknown parameter: {NEW}", f"{WINDOW} and your request has 7000 input tokens."]
)
def test_a_callers_own_cap_is_neither_renamed_nor_lowered(chat, words):
    assert chat(refusal(words), **{NEW: 5000}) == (400, [{NEW: 5000}])


def test_a_cap_that_is_refused_as_a_field_is_not_halved(gateway, scripted):
    set_limit("brain day", 1000)
    add_provider(scripted, "other")
    scripted.will_answer(refusal("Unsupported parameter: max_output_tokens"))
    answer = gateway.post("/via/other/v1/responses", json=body(RESPONSES, cap=None))
    assert (answer.status_code, len(scripted.calls)) == (400, 1)


@pytest.mark.parametrize(("limit", "later_cap"), [(1000, {}), (100, {NEW: 128_000})])
def test_far_from_the_limit_a_server_with_a_small_window_refuses_only_one_request(
    chat, gateway, scripted, limit, later_cap
):
    chat(refusal(f"{WINDOW} and your request has 7000 input tokens."), ANSWER)
    set_limit("brain day", limit)
    asked = {"model": "acme-1", "messages": []}
    assert gateway.post("/via/other/v1/chat/completions", json=asked).is_success
    assert scripted.bodies[2:] == [asked | later_cap]
    # With no cap, a whole window of output is reserved.
    reserved = Turn.objects.latest("at").reserve["tokens"] // 1000
    assert reserved > later_cap.get(NEW, 1_050_000)
