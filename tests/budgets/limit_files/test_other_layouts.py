import pytest

from budgets.limit_files import layouts
from budgets.rules.config import Config
from budgets.rules.errors import Invalid
from budgets.rules.limit_diff import describe
from tests.support.limit_samples import FOLDER, config, save

WRITER = "features/news/writer.agent.md"
OPTIONS = " (ceiling soft, resume manual, counts from_now)"


def lines(config):
    return {str(slot): describe(config, slot).removesuffix(OPTIONS) for slot in config.limits}


@pytest.fixture
def folder(tmp_path):
    def load(files=(), **options):
        return layouts.load(save(tmp_path, FOLDER | dict(files)), **options)(Config("Asia/Seoul"))

    return load


def test_a_brain_folder_gives_soft_limits_and_leaves_the_zone(folder):
    assert folder().timezone == "Asia/Seoul"
    assert lines(folder()) == {
        "brain, day, usd": "$30.00 (ceiling soft)",
        "default for each role, day, usd": "$6.00 (ceiling soft)",
        "role judge, week, usd": "$9.00 (ceiling soft)",
        "scenario digest, run, usd": "$2.00 (ceiling soft)",
        "scenario digest, day, usd": "unlimited",
        "role writer, day, usd": "$10.00 (ceiling soft)",
        "role buyer, day, usd": "$1.00 (ceiling soft)",
    }


def test_a_feature_can_be_left_out_and_a_zone_given(folder):
    chosen = folder(without=["shop"], timezone="europe/berlin")
    assert lines(folder()).keys() - lines(chosen).keys() == {"role buyer, day, usd"}
    assert chosen.timezone == "Europe/Berlin"
    with pytest.raises(Invalid, match=r'"shops" is not a feature. Did you mean "shop"'):
        folder(without=["shops"])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_folder_saved_on_windows_reads_like_a_clean_one(folder, encoding):
    markdown = {name: f"\n{text}café\n" for name, text in FOLDER.items() if name.endswith(".md")}
    saved = {name: text.replace("\n", " \r\n").encode(encoding) for name, text in markdown.items()}
    assert folder(saved) == folder()


@pytest.mark.parametrize(
    "text",
    [
        "",
        "# No front matter\n\n---\nbudget: {day: 1}\n---\n",
        "---\n---\n",
        "---\n# budget: {day: 1}\n---\n",
        "---\ntitle: a\ntitle: b\n---\n",
        "---\nbudget:\n---\n",
        "---\nloop:\n  budget: 5\n---\n",
        "---\ndescription: Use when: never\n---\n",
        "---\nA rule, and then prose.\n",
    ],
)
def test_front_matter_with_no_budget_sets_nothing(folder, text):
    assert folder() == folder({"features/news/plain.agent.md": text})


@pytest.mark.parametrize(
    ("text", "error"),
    [
        (
            "---\nname: w\nbudget:\n  weak: 5\n---\n",
            'md:4: budget.weak: is unknown. Did you mean "w',
        ),
        ("---\nbudget: {run: 5}\n---\n", "budget.run: only scenarios have"),
        ("---\nBudgets: {day: 5}\n---\n", 'Budgets: is unknown. Did you mean "budget"?'),
        ("---\nbudget: {day: 5}\nbudget: {day: 6}\n---\n", "md:3: budget: is given twice"),
        ("---\nbudget:{day: 5}\n---\n", 'Did you mean "budget"?'),
        ("---\nbudget:5\n---\n", "must hold keys with values"),
        ("---\nbudget:\n\xa0\xa0day: 5\n---\n", 'is not under "budget"'),
        ("---\nbudget: {day: 5}\n", 'has no closing "---"'),
        ("---\nabout: a: b\nbudget: {day: 5}\n---\n", "md:2: is not YAML"),
    ],
)
def test_bad_front_matter_gets_its_file_key_and_cause(folder, tmp_path, text, error):
    with pytest.raises(Invalid) as refusal:
        folder({WRITER: text})
    assert refusal.value.message.startswith(str(tmp_path / WRITER))
    assert error in refusal.value.message


def test_two_budgets_for_one_role_name_both_files(folder):
    with pytest.raises(Invalid, match=r"shop/writer.* also has a budget in .*news/writer"):
        folder({"features/shop/writer.agent.md": FOLDER[WRITER]})


def test_a_feature_that_cannot_be_reached_is_named_and_not_left_out(folder, tmp_path):
    assert folder({"features/README.md": "A file is no feature."}) == folder()
    (tmp_path / "features/sales").symlink_to("sales")
    with pytest.raises(Invalid, match="features/sales: cannot be read"):
        folder()


def test_only_a_whole_brain_folder_with_limits_is_read(tmp_path):
    with pytest.raises(Invalid, match="is not a brain folder"):
        layouts.load(tmp_path)
    save(tmp_path, {"constitution/MANIFEST.yaml": "name: acme"})
    with pytest.raises(Invalid, match="sets no limit"):
        layouts.load(tmp_path)
    with pytest.raises(Invalid, match="Apply the folder"):
        layouts.load(tmp_path / "constitution/MANIFEST.yaml")


def test_each_entry_of_a_config_finds_its_budget(load):
    text = config(
        {"unit": "usd", "per": "work", "max": 1},
        {"unit": "usd", "per": "work", "period": "week", "max": 2, "scope": "news"},
        {"unit": "tokens", "per": "scope", "period": "day", "max": "3", "scope": None},
        {"unit": "attempts", "per": "scope", "max": 4, "scope": "news"},
        {"unit": "usd", "per": "all", "period": "week", "max": 5, "warn_at": 0.5},
    )
    assert lines(load(text, "config.json")) == {
        "default for each scenario, run, usd": "$1.00",
        "scenario news, run_week, usd": "$2.00",
        "default for each scenario, day, tokens": "3 tokens",
        "scenario news, total, attempts": "4 attempts",
        "brain, week, usd": "$5.00 (warn_at 0.5, ceiling soft, resume manual, counts from_now)",
    }


def test_where_entries_meet_the_lower_wins_even_over_a_scenarios_own(load):
    amounts = [(None, 9), ("high", 20), (None, 5), ("low", 2), (None, 7)]
    text = config(*({"unit": "usd", "per": "work", "scope": s, "max": a} for s, a in amounts))
    assert list(lines(load(text, "config.json")).values()) == ["$5.00", "$5.00", "$2.00"]


def test_a_config_is_in_utc(load, tmp_path):
    with pytest.raises(Invalid, match=r"--timezone: .* are in UTC"):
        load(config(), "config.json", timezone="Asia/Seoul")
    assert layouts.load(tmp_path / "config.json")(Config("Asia/Seoul")) == Config("UTC")


@pytest.mark.parametrize(
    ("fields", "error"),
    [
        ({"per": "works"}, '[1].per: "works" is unknown. Did you mean "work"?'),
        ({"period": "month"}, '[1].period: "month" is unknown. Use one of: day, week.'),
        ({"max": None}, '[1]: needs "max"'),
        ({"max": -1}, "[1].max: must not be negative"),
        ({"max": True}, '[1].max: "True" is not an amount'),
        ({"warnat": 1}, '[1].warnat: is unknown. Did you mean "warn_at"?'),
        ({"scope": "news"}, "[1].scope: goes only with"),
    ],
)
def test_a_bad_entry_gets_its_file_key_and_cause(load, fields, error):
    good = {"unit": "usd", "per": "all", "max": 1}
    with pytest.raises(Invalid) as refusal:
        load(config(good, good | fields), "config.json")
    assert f"config.json: settings.budgets{error}" in refusal.value.message


@pytest.mark.parametrize("text", ["", "\ufeff \r\n", "# budget: {}\n", "---\n", "{}"])
def test_an_empty_manifest_is_refused_though_other_files_have_limits(folder, text):
    with pytest.raises(Invalid, match=r"MANIFEST\.yaml: is empty"):
        folder({"constitution/MANIFEST.yaml": text})
    assert "role writer, day, usd" in lines(folder({"constitution/MANIFEST.yaml": "budget: {}"}))
