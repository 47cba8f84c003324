"""The client's commands, as a user who has installed it finds them on PATH."""

import sys
import tomllib

from tests.support.installation import ROOT


def install_client_commands(folder):
    """Write `python` and each of the client's commands. They need `client/` on PYTHONPATH."""
    scripts = tomllib.loads((ROOT / "client" / "pyproject.toml").read_text())["project"]["scripts"]
    arguments = {name: f"-m {target.partition(':')[0]}" for name, target in scripts.items()}
    for name, given in {"python": "", **arguments}.items():
        (folder / name).write_text(f'#!/bin/sh\nexec "{sys.executable}" {given} "$@"\n')
        (folder / name).chmod(0o755)
