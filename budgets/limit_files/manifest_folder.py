"""A brain folder: a manifest, and Markdown files with a `budget:` in their front matter."""

import os
import re
from collections.abc import Collection, Iterator
from difflib import get_close_matches
from pathlib import Path

from budgets.limit_files import parsing
from budgets.limit_files.nodes import Node
from budgets.limit_files.values import Contents, read_budget, read_windows
from budgets.rules.errors import Invalid, suggestion
from budgets.rules.limits import Limit
from budgets.rules.names import clean_name
from budgets.rules.windows import RUN_WINDOWS, SHARED_WINDOWS

MANIFEST = Path("constitution/MANIFEST.yaml")

_SOFT = Limit(None, ceiling="soft")
_OPENING = re.compile(r"\s*---[ \t]*$", re.MULTILINE)
_CLOSING = re.compile(r"^(---|\.\.\.)[ \t]*$", re.MULTILINE)


def read(folder: Path, without: Collection[str] = ()) -> Contents:
    if not (folder / MANIFEST).exists():
        raise Invalid(f"is not a brain folder: it has no {MANIFEST}", field=str(folder))
    manifest = parsing.read(folder / MANIFEST)
    if manifest.is_null or manifest.is_empty:
        # A failed copy or save leaves it so, and would take away the limits of all agents.
        raise manifest.error('is empty. To remove the limits that it sets, write "budget: {}"')
    budget = _budget_in(manifest)
    limits = read_budget(budget, _SOFT) if budget else {}
    sources: dict[tuple[str, str], Path] = {}
    for scope, stem, path in _definitions(folder, without):
        if windows := _budget_in(_front_matter(path)):
            name = windows.check(clean_name, stem)
            if (first := sources.setdefault((scope, name), path)) != path:
                raise windows.error(f"{scope} {name} also has a budget in {first}. Keep one")
            limits |= read_windows(windows, scope, name, _SOFT)
    if not limits and not (budget and budget.is_empty):
        cause = f'sets no limit. To remove every limit, write "budget: {{}}" in {MANIFEST}'
        raise Invalid(cause, field=str(folder))
    return Contents(limits)


def _definitions(folder: Path, without: Collection[str]) -> Iterator[tuple[str, str, Path]]:
    """The scope, the name and the path of each file that defines a role or a scenario."""
    features = {path.name: path for path in _listing(folder / "features", only_folders=True)}
    for name in without:
        if name not in features:
            hint = suggestion(name, features) if features else "The folder has none."
            raise Invalid(f'"{name}" is not a feature. {hint}', field="--without")
    places = [(folder / "constitution/Agents/system", "role", r"role-(.+)\.md")]
    for name in sorted(features.keys() - without):
        places.append((features[name], "scenario", r"(.+)\.scenario\.md"))
        places.append((features[name], "role", r"(.+)\.agent\.md"))
    for place, scope, pattern in places:
        for path in _listing(place):
            if match := re.fullmatch(pattern, path.name):
                yield scope, match[1], path


def _listing(folder: Path, *, only_folders: bool = False) -> list[Path]:
    """A glob, or `Path.is_dir` from Python 3.14, would skip what it cannot read, and its limits."""
    try:
        with os.scandir(folder) as entries:
            shown = (each for each in entries if not each.name.startswith("."))
            return sorted(Path(each) for each in shown if not only_folders or each.is_dir())
    except FileNotFoundError:
        return []
    except OSError as error:
        raise Invalid(f"cannot be read: {error.strerror}", field=str(error.filename)) from None


def _front_matter(path: Path) -> Node:
    text = re.sub(r"\r\n?", "\n", parsing.read_text(path, errors="replace"))
    opening = _OPENING.match(text)
    if not opening:
        return Node(None, str(path))
    closing = _CLOSING.search(text, opening.end())
    matter = text[: closing.start()] if closing else text
    try:
        if not closing:
            raise Invalid('its front matter has no closing "---"', field=str(path))
        root = parsing.parse_yaml(matter, str(path))
        if not root.is_mapping:
            raise root.error(
                'its front matter must hold keys with values, such as "budget: {day: 5}"'
            )
    except Invalid:
        # Front matter is often not valid YAML. That is an error only if it seems to hold a budget.
        if re.search(r"(?im)^[^\w#]*budget\W*:", matter):
            raise
        return Node(None, str(path))
    return root


def _budget_in(root: Node) -> Node | None:
    """Other keys are ignored, unless they suggest a misspelt or wrongly indented `budget`."""
    budget = root.get("budget")
    if budget is None:
        for misspelt in root.mapping(only=_is_like_budget).values():
            raise misspelt.error('is unknown. Did you mean "budget"?')
    elif budget.is_blank:
        budget_keys = (*SHARED_WINDOWS, *RUN_WINDOWS, "brain")
        for stray in root.mapping(only=lambda key: key.strip() in budget_keys).values():
            raise stray.error('is not under "budget". Indent it with plain spaces')
    return None if budget is None or budget.is_null else budget


def _is_like_budget(key: str) -> bool:
    return bool(get_close_matches(key.partition(":")[0].strip().lower(), ["budget"], cutoff=0.82))
