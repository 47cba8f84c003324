"""What each dialect has to provide."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from budgets.breakers.repeats import Fingerprint
from budgets.pricing.usage import Usage
from budgets.rules.labels import Labels
from spendgate.gateway.conversations import Position, Prompt
from spendgate.gateway.fitting import Bounds
from spendgate.gateway.meters import StreamMeter
from spendgate.gateway.reservation import WorstCase

JSON = "application/json"
# A pattern for a model's name or an object's id, where it is one segment of a path.
SEGMENT = r"[A-Za-z0-9][A-Za-z0-9_.:@-]*"


@dataclass(frozen=True, slots=True)
class Incoming:
    """A request to a metered route, as its caller sent it."""

    body: bytes
    # The provider's id in the price list. Providers that speak one API still differ in details.
    seller: str = ""
    content_type: str = JSON
    # The named groups of the route's pattern.
    arguments: Mapping[str, str] = field(default_factory=dict)


@dataclass(slots=True)
class Call:
    """A request to a metered route, once its dialect has read it."""

    # What is sent to the provider.
    body: bytes
    worst: WorstCase
    # Reads the answer if it comes as a stream, which it may do unasked.
    meter: StreamMeter
    asks_for_stream: bool = False
    content_type: str = JSON
    # What to charge if the answer is complete and has no usage, as is normal on some routes.
    unreported: Usage | None = None
    # Its input, if it can be part of a conversation.
    prompt: Prompt | None = None
    # Takes the place of `prompt`, once the gateway has looked for its conversation.
    position: Position | None = None
    fingerprint: Fingerprint | None = None
    # The session and project of a coding agent.
    detected_labels: Labels = field(default_factory=dict)
    # Whether the provider caches a prompt without being asked to.
    caches_unasked: bool = False
    # Whether a later call can name this call's answer, in place of repeating the conversation.
    can_be_followed: bool = False
    # Writes the gateway's bounds into the decoded body. A call without it is never fitted.
    apply_bounds: Callable[[dict[str, Any], Bounds], None] | None = None


@dataclass(frozen=True, slots=True)
class Route:
    method: str
    # A regular expression for the path after the API's version.
    pattern: str
    # A route without it is free.
    read: Callable[[Incoming], Call] | None = None


@dataclass(frozen=True, slots=True)
class Target:
    """The route that a request matched."""

    route: Route
    # Where to send it, relative to the provider's base address as its official SDK takes it.
    path: str
    arguments: dict[str, str]


@dataclass(frozen=True, slots=True)
class Error:
    """One of the gateway's own errors, before a dialect gives it a shape."""

    status: int
    category: str
    message: str
    field: str
    # Further fields of the error, such as `run` and `budgets`.
    details: Mapping[str, object]


class Dialect(ABC):
    name: str
    # The first segment of a route's path. The first of these is the usual one.
    versions: tuple[str, ...] = ("v1",)
    routes: tuple[Route, ...]

    def find(self, method: str, path: str) -> Target | None:
        """`path` is what follows the provider's name, such as "v1/messages"."""
        version, _, rest = path.partition("/")
        if version not in self.versions:
            return None
        for route in self.routes:
            if route.method == method and (match := re.fullmatch(route.pattern, rest)):
                return Target(route, self.provider_path(version, rest), match.groupdict())
        return None

    def provider_path(self, version: str, rest: str) -> str:
        return f"{version}/{rest}"

    def metered_paths(self) -> list[str]:
        """For people to read: a part of a path that varies is its name in capitals."""
        patterns = (route.pattern for route in self.routes if route.read)
        paths = (re.sub(r"\(\?P<(\w+)>.*?\)", lambda group: group[1].upper(), p) for p in patterns)
        return [f"{self.versions[0]}/{path}" for path in paths]

    @abstractmethod
    def key_header(self, key: str, came_in: str) -> tuple[str, str]:
        """The header for the provider's key. `came_in` names the one that held the agent's."""

    @abstractmethod
    def error_body(self, error: Error) -> dict[str, Any]:
        """An error in the shape that this API's clients expect."""

    @abstractmethod
    def is_out_of_credit(self, error: object) -> bool:
        """Whether the `error` of a provider's answer says that the account has run dry."""
