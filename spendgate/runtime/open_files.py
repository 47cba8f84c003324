"""The limit on open files. Every connection takes one, so a gateway call takes two."""

import errno
import resource
from contextlib import suppress


def raise_limit() -> None:
    """Go from the soft limit, which is often 1,024, up to the hard one."""
    _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    # Some systems call the hard limit unlimited, and then refuse that as the soft one.
    with suppress(ValueError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))


def shortage_behind(error: BaseException) -> str:
    """A sentence for an error that came of running out of files. It is empty for any other."""
    if getattr(error, "errno", None) not in (errno.EMFILE, errno.ENFILE):
        return ""
    soft, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    return (
        f"Spendgate has run out of open files, of which it may have {soft:,}. "
        "Raise its hard limit, with LimitNOFILE or ulimit -n."
    )
