from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from budgets.rules.amounts import largest, read_typed, show, to_amount, to_text
from budgets.rules.errors import Invalid
from budgets.rules.names import clean_id, clean_name, clean_note


@pytest.mark.parametrize(
    ("value", "unit", "stored"),
    [
        ("0.30", "usd", 300_000_000),
        (0.1 + 0.2, "usd", 300_000_000),
        (Decimal("0.00002468"), "usd", 24_680),
        ("1e-12", "usd", 1),
        (0, "usd", 0),
        (20_000_000_000, "tokens", 20_000_000_000_000),
        (" 1.5 ", "minutes", 1500),
    ],
)
def test_amounts_are_stored_as_exact_integers(value, unit, stored):
    assert to_amount(value, unit) == stored


@pytest.mark.parametrize(
    "value", [-3, "-0.01", float("nan"), float("inf"), "NaN", "1e400", 10**9, True, None, "", "٣"]
)
def test_what_is_no_amount_is_refused(value):
    with pytest.raises(Invalid):
        to_amount(value)


@given(st.data(), st.sampled_from(["usd", "tokens"]))
def test_an_amount_survives_being_written_out(data, unit):
    amount = data.draw(st.integers(0, largest(unit)))
    assert to_amount(to_text(amount, unit), unit) == amount


@pytest.mark.parametrize(
    ("value", "unit", "shown"),
    [
        ("1200.5", "usd", "$1,200.50"),
        ("0.003125", "usd", "$0.00312"),
        ("0.000000001", "usd", "$0.000000001"),
        (0, "usd", "$0.00"),
        (40_000, "tokens", "40,000 tokens"),
        (1, "attempts", "1 attempt"),
    ],
)
def test_a_small_amount_is_never_shown_as_nothing(value, unit, shown):
    assert show(to_amount(value, unit), unit) == shown


@pytest.mark.parametrize(
    ("typed", "limit"),
    [
        ("75", "75"),
        ("$75", "75"),
        ("75.50", "75.5"),
        ("75,50", "75.5"),
        ("75 usd", "75"),
        (" 75 USD ", "75"),
        ("75$", "75"),
        ("$1,200.50", "1200.5"),
        ("$1,200", "1200"),
        ("1.200,50", "1200.5"),
        ("1 200", "1200"),
        ("2k", "2000"),
        ("+10", "30"),
        ("+ $10", "30"),
    ],
)
def test_amounts_are_read_as_people_type_them(typed, limit):
    assert read_typed(typed).applied_to(to_amount(20)) == to_amount(limit)


@pytest.mark.parametrize(
    ("typed", "unit", "cause"),
    [
        ("1,200", "usd", "does 1,200 mean 1200 or 1.2"),
        ("500.000", "tokens", "does 500.000 mean 500000 or 500?"),
        ("1,500k", "tokens", "does 1,500 mean 1500 or 1.5"),
        ("1,200", "minutes", "does 1,200 mean 1200 or 1.2"),
        ("-5", "usd", "negative"),
        ("lots", "usd", "not an amount"),
        ("1.2.3", "usd", "not an amount"),
        ("75 eur", "usd", 'in usd, not "eur"'),
        ("$75", "tokens", "in tokens"),
    ],
)
def test_an_unclear_amount_gets_a_reason(typed, unit, cause):
    with pytest.raises(Invalid, match=cause):
        read_typed(typed, unit)


@pytest.mark.parametrize(
    "typed", ["500,000", "500,000 tokens", "500 000", "500'000", "500k", "0.500m", "500.000,0"]
)
def test_tokens_are_read_as_pages_write_them_and_people_type_them(typed):
    assert read_typed(typed, "tokens").amount == to_amount(500_000, "tokens")


def test_a_name_is_the_same_however_its_accents_are_encoded():
    assert clean_name(" cafe\u0301 ") == "caf\u00e9"


@pytest.mark.parametrize("name", ["", " ", "a\0b", "a\nb", "a\u202eb", "\ud800", "x" * 101])
def test_a_name_that_could_not_be_shown_is_refused(name):
    with pytest.raises(Invalid):
        clean_name(name)


@pytest.mark.parametrize("id", ["a/b", "..", "x" * 129])
def test_an_id_must_fit_in_a_path(id):
    with pytest.raises(Invalid):
        clean_id(id)


def test_a_note_becomes_one_line():
    assert clean_note(" two\r\nlines\0") == "two lines"
