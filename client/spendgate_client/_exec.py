"""`spendgate-exec`: any command as one turn."""

import argparse
import logging
import os
import re
import sys
import time
from collections.abc import Sequence

from spendgate_client import _child, _providers
from spendgate_client._background import log
from spendgate_client._claude_code import Results
from spendgate_client._costs import CostOptions
from spendgate_client._errors import BudgetRefused, SpendgateError
from spendgate_client._gate import Spendgate
from spendgate_client._http import Http
from spendgate_client._turns import Turn

REFUSED, FAILED, CANNOT_RUN, NOT_FOUND, INTERRUPTED = 75, 125, 126, 127, 130
LOOPBACK = re.compile(r"//(localhost|\[::1\])(?=[:/])")


def main() -> None:
    logging.basicConfig(format="spendgate-exec: %(message)s")
    options = _parse(sys.argv[1:])
    try:
        sys.exit(_execute(options))
    except SpendgateError as error:
        log.error("%s", error)
        sys.exit(REFUSED if isinstance(error, BudgetRefused) else FAILED)
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)


def _parse(arguments: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="spendgate-exec",
        usage="%(prog)s [options] -- COMMAND...",
        description="Run a command as one turn, at SPENDGATE_URL with SPENDGATE_KEY.",
        epilog=f"Exits with the command's code, {REFUSED} if refused, or {FAILED} on an error.",
        allow_abbrev=False,
    )
    add, flag = parser.add_argument, "store_true"
    add("--role", metavar="R", help="the role that it runs as")
    add("--scenario", metavar="S", help="the scenario that it belongs to")
    add("--run", metavar="ID", help="the run that it belongs to")
    add("--reserve", metavar="USD", help="set this aside, and charge it if no cost is reported")
    add("--wait", metavar="SECONDS", type=float, help="wait this long for a refusal to lift")
    add("--subscription", action=flag, help="a subscription pays for it, not an API key")
    add("--gateway", action=flag, help="point its OpenAI and Anthropic calls at the gateway")
    add("--per-call", action=flag, help="Claude Code's cost is this call's, not a running total")
    add("command", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)
    options = parser.parse_args(arguments)
    if options.command[:1] == ["--"]:
        del options.command[0]
    if not options.command:
        parser.error("give a command after --")
    return options


def _execute(options: argparse.Namespace) -> int:
    gate, env = Spendgate(), dict(os.environ)
    http = gate._connection.http
    if options.gateway:
        _point_at_gateway(env, http)
    metered = [p for p in _providers.GATEWAY_PATHS if _uses_gateway(p, http, env, options.command)]
    names = {name: getattr(options, name) for name in ("role", "scenario", "run")}
    unit = "usd_list" if options.subscription else "usd"
    reserve = {} if options.reserve is None else {unit: options.reserve.removeprefix("$")}

    with gate.turn(**names, kind="command", reserve=reserve, wait=options.wait) as turn:
        for provider in metered:
            _add_headers(env, provider, {"role": options.role, "parent": turn.id})
        if metered and reserve:
            # Its calls reserve for themselves, and this would count against each of them.
            turn.settle(usd=0)
        results, started = Results(), time.monotonic()
        try:
            code = _child.run(options.command, env, results.feed)
        except OSError as error:
            log.error("Cannot run %s: %s.", options.command[0], error.strerror)
            if not (metered and reserve):
                turn.void()
            return NOT_FOUND if isinstance(error, FileNotFoundError) else CANNOT_RUN
        minutes = f"{(time.monotonic() - started) / 60:.6f}"
        costs = [] if "anthropic" in metered else results.costs(per_call=options.per_call)
        held = None if metered else reserve.get(unit)
        _settle(turn, costs, minutes, held, options.subscription)
    return code


def _settle(
    turn: Turn, costs: list[CostOptions], minutes: str, held: str | None, subscription: bool
) -> None:
    """The command has run, so no failure here may replace its exit code."""
    rest: CostOptions = {"units": {"minutes": minutes}, "subscription": subscription}
    for cost in costs:
        try:
            turn.settle(**(cost | rest))
        except SpendgateError as error:
            log.error("Claude Code's cost was not recorded. %s", error)
        else:
            rest.pop("units", None)
    if "units" in rest:
        try:
            turn.settle(**(rest | {"usd": held, "estimate": held is not None}))
        except SpendgateError as error:
            log.error("The command's time was not recorded. %s", error)


def _point_at_gateway(env: dict[str, str], http: Http) -> None:
    env.pop("ANTHROPIC_AUTH_TOKEN", None)
    for provider, path in _providers.GATEWAY_PATHS.items():
        env[f"{provider.upper()}_BASE_URL"] = http.url + path
        env[f"{provider.upper()}_API_KEY"] = http.key


def _uses_gateway(provider: str, http: Http, env: dict[str, str], command: list[str]) -> bool:
    """Whether the provider's base URL is the gateway's, in the environment or the command line."""
    texts = [http.url + f"/{provider}", env.get(f"{provider.upper()}_BASE_URL", ""), *command]
    gateway, *places = (LOOPBACK.sub("//127.0.0.1", text.lower()) for text in texts)
    return any(gateway in place for place in places)


def _add_headers(env: dict[str, str], provider: str, names: dict[str, str | None]) -> None:
    """Both official SDKs, and Claude Code, send the headers in this variable."""
    variable = f"{provider.upper()}_CUSTOM_HEADERS"
    lines = [f"{name}: {value}" for name, value in _providers.gateway_headers(names).items()]
    env[variable] = "\n".join([*env.get(variable, "").splitlines(), *lines])


if __name__ == "__main__":
    main()
