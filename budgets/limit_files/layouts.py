"""Reads limits from a path, in whichever layout it has."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from budgets.limit_files import manifest_folder, native, parsing, settings_list
from budgets.limit_files.values import Contents
from budgets.rules.errors import Invalid, at_field
from budgets.rules.windows import clean_zone


def load(path: Path, timezone: str | None = None, without: Collection[str] = ()) -> Contents:
    contents = manifest_folder.read(path, without) if path.is_dir() else _read_file(path, without)
    if timezone is None:
        return contents
    with at_field("--timezone"):
        zone = clean_zone(timezone)
        if contents.timezone not in (None, zone):
            raise Invalid(f"the limits of {path} are in {contents.timezone}")
    return replace(contents, timezone=zone)


def _read_file(path: Path, without: Collection[str]) -> Contents:
    root = parsing.read(path)
    if path.parts[-2:] == manifest_folder.MANIFEST.parts:
        cause = f"is one part of a brain folder. Apply the folder, {path.parent.parent}"
        raise root.error(cause)
    if without:
        raise Invalid("only a brain folder has features", field="--without")
    settings = root.get("settings")
    return settings_list.read(settings) if settings else native.read(root)
