"""A brain folder: a manifest, and Markdown files with a `budget:` in their front matter."""

import re
from collections.abc import Collection, Iterator
from difflib import get_close_matches
from pathlib import Path

from budgets.errors import Invalid, suggestion
from budgets.files import parsing
from budgets.files.nodes import Node
from budgets.files.values import Contents, read_budget, read_windows
from budgets.limits import Limit
from budgets.names import clean_name

MANIFEST = Path("constitution/MANIFEST.yaml")

_SOFT = Limit(None, ceiling="soft")
_OPENING = re.compile(r"\s*---[ \t]*$", re.MULTILINE)
_CLOSING = re.compile(r"^(---|\.\.\.)[ \t]*$", re.MULTILINE)


def read(folder: Path, without: Collection[str] = ()) -> Contents:
    if not (folder / MANIFEST).exists():
        raise Invalid(f"is not a brain folder: it has no {MANIFEST}", field=str(folder))
    budget = _budget_in(parsing.read(folder / MANIFEST))
    limits = read_budget(budget, _SOFT) if budget else {}
    sources: dict[tuple[str, str], Path] = {}
    for scope, stem, path in _definitions(folder, without):
        if windows := _budget_in(_front_matter(path)):
            name = windows.check(clean_name, stem)
            if (first := sources.setdefault((scope, name), path)) != path:
                raise windows.error(f"{scope} {name} also has a budget in {first}. Keep one")
            limits |= read_windows(windows, scope, name, _SOFT)
    if not limits and not (budget and budget.value == []):
        cause = f'sets no limit. To remove every limit, write "budget: {{}}" in {MANIFEST}'
        raise Invalid(cause, field=str(folder))
    return Contents(limits)


def _definitions(folder: Path, without: Collection[str]) -> Iterator[tuple[str, str, Path]]:
    features = {path.name: path for path in _listing(folder / "features") if path.is_dir()}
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


def _listing(folder: Path) -> list[Path]:
    """A glob would pass over a folder that cannot be read, and its limits would be removed."""
    try:
        return sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    except FileNotFoundError:
        return []
    except OSError as error:
        raise Invalid(f"cannot be read: {error.strerror}", field=str(folder)) from None


def _front_matter(path: Path) -> Node:
    text = re.sub(r"\r\n?", "\n", parsing.read_text(path, errors="replace"))
    opening = _OPENING.match(text)
    closing = opening and _CLOSING.search(text, opening.end())
    matter = text[: closing.start()] if closing else text if opening else ""
    try:
        if opening and not closing:
            raise Invalid('its front matter has no closing "---"', field=str(path))
        root = parsing.parse_yaml(matter, str(path))
    except Invalid:
        # Front matter is often loose YAML. That matters only where it might hold a limit.
        if re.search(r"(?im)^\W*budget\W*:", matter):
            raise
        return Node(None, str(path))
    return root if root.is_mapping else Node(None, str(path))


def _budget_in(root: Node) -> Node | None:
    """Other keys are another tool's, but a misspelt `budget` would drop its limits unseen."""
    near = root.mapping(only=lambda key: get_close_matches(key.lower(), ["budget"], cutoff=0.82))
    if near and "budget" not in near:
        raise next(iter(near.values())).error('is unknown. Did you mean "budget"?')
    budget = near.get("budget")
    return None if budget is None or budget.is_null else budget
