"""The limit on open files. Every connection takes one, so a gateway call takes two."""

import resource
from contextlib import suppress


def raise_limit() -> None:
    """Go from the soft limit, which is often 1,024, up to the hard one."""
    _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    # Some systems call the hard limit unlimited, and then refuse that as the soft one.
    with suppress(ValueError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
