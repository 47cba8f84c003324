"""What each API's folder has to provide."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, NamedTuple, Protocol
from urllib.parse import quote

from budgets.pricing.usage import Usage, items, label
from spendgate.gateway.apis.error import Error
from spendgate.gateway.apis.job_kind import JobKind
from spendgate.gateway.bound.worst_case import Bounds, WorstCase
from spendgate.gateway.forward.outgoing import JSON, Outgoing, Rename
from spendgate.gateway.read import fields, forms, messages
from spendgate.gateway.read.prompt import KnownPieces, Prompt
from spendgate.gateway.usage.meter import Meter

# A pattern for a model's name or an object's id, where it is one segment of a path.
SEGMENT = r"[A-Za-z0-9][A-Za-z0-9_.:@-]*"
# The id of a file, a batch or a response. Only the binding that made it here can touch it.
MADE = f"(?P<made>{SEGMENT})"


def id_in(content: object, name: str) -> str:
    """An id from a provider's answer. Empty unless it can be a segment of a path."""
    found = label(content, name)
    return found if re.fullmatch(SEGMENT, found) else ""


@dataclass(frozen=True, slots=True)
class Incoming:
    """A request to a metered route, as its caller sent it."""

    body: bytes
    # The provider's id in the price list. Providers that speak one API still differ in details.
    seller: str = ""
    headers: Mapping[str, str] = field(default_factory=dict)
    # The named groups of the route's pattern.
    arguments: Mapping[str, str] = field(default_factory=dict)
    # Without these, all of the body is read, whatever earlier requests have had.
    known_pieces: KnownPieces | None = None

    @property
    def content_type(self) -> str:
        return self.headers.get("content-type", "")

    def with_messages(self) -> dict[str, Any]:
        """The decoded body of a route whose conversation is in `messages`."""
        if self.known_pieces is None:
            return fields.decode(self.body)
        return messages.decode(self.body)


# Changes a decoded body.
Edit = Callable[[dict[str, Any]], None]


class WriteBounds(Protocol):
    def __call__(self, content: dict[str, Any], bounds: Bounds) -> None: ...


@dataclass(frozen=True, slots=True)
class Counting:
    """How to ask the provider how many tokens a request's input is."""

    # From the path that the request itself goes to, and from its decoded body.
    path: Callable[[str], str]
    request_for: Callable[[dict[str, Any]], dict[str, Any]]
    # Where the answer has the count.
    field: str = "input_tokens"
    # Otherwise it counts only the files, whose size the request does not show.
    is_of_all_input: bool = True


@dataclass(frozen=True, slots=True)
class ModelRequest:
    """A request to a metered route, once its API has read it."""

    worst: WorstCase
    new_meter: Callable[[], Meter]
    is_stream: bool = False
    content_type: str = JSON
    # A request without it is always sent as it is.
    write_bounds: WriteBounds | None = None
    counting: Counting | None = None
    # Rewrites it for a cheaper model, or raises CannotTake. Without this it keeps its model.
    adapt: Callable[[Outgoing, str], None] | None = None
    # For a stream that reports its usage only when asked: gives the body that asks.
    ask_for_usage: Callable[[bytes], bytes] | None = None
    # Where the cap has two names, and a provider may know only one.
    rename_cap: Edit | None = None
    # What to charge if the answer is complete and has no usage, as is normal on some routes.
    unreported: Usage | None = None
    # Whether the provider caches a prompt without being asked to.
    caches_unasked: bool = False
    # Whether a later call can name this call's answer, in place of repeating the conversation.
    can_be_followed: bool = False
    # Its answer holds images or vectors.
    has_bulky_answer: bool = False
    # The provider answers at once and works on, for as long as the window allows.
    is_background: bool = False
    completion_window: str = ""


class Does(Enum):
    """What a route does with files and jobs."""

    UPLOAD = auto()
    START_FROM_FILE = auto()
    START_FROM_LIST = auto()
    LIST = auto()
    # Shows, cancels or deletes one of them.
    TOUCH = auto()
    DOWNLOAD = auto()


class Paging(NamedTuple):
    # The parameter that takes the last id of the page before.
    after: str
    usual_limit: int = 20
    # The provider may page by tokens of its own in place of ids.
    has_tokens: bool = False


@dataclass(frozen=True, slots=True)
class Route:
    method: str
    # A regular expression for the path after the API's version. A group named "stored" is the id
    # of something that the provider keeps, and that only its maker may touch.
    pattern: str
    # A route without it is free.
    read: Callable[[Incoming], tuple[ModelRequest, Prompt]] | None = None
    # For a free route: the ids of that kind in its body, and whether its answer has a new one.
    stored_ids: Callable[[dict[str, Any]], list[str]] | None = None
    makes: bool = False
    # It counts the tokens of a request.
    counts: bool = False
    # For a route of `gateway/jobs/`: what it does, and the kind of job that it is about, if any.
    does: Does | None = None
    job: JobKind | None = None
    paging: Paging | None = None


@dataclass(frozen=True, slots=True)
class Target:
    """The route that a request matched."""

    route: Route
    # Where to send it, relative to the provider's base address as its official SDK takes it.
    path: str
    arguments: dict[str, str]


class Api(ABC):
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

    def rename(self, request: Outgoing, rename: Rename) -> None:
        """Give every model in a request another name."""
        if request.body is None:
            before, found, model = request.path.partition("models/")
            request.path = before + found + quote(rename(model), safe=":@") if found else before
        elif forms.is_form(request.content_type):
            request.body = forms.with_text(request.body, request.content_type, "model", rename)
        else:
            content = request.edit()
            for holder in (content, *items(content, "tools"), *items(content, "fallbacks")):
                if isinstance(holder, dict) and isinstance(holder.get("model"), str):
                    holder["model"] = rename(holder["model"])
            if others := items(content, "models"):
                content["models"] = [rename(m) if isinstance(m, str) else m for m in others]

    @abstractmethod
    def key_header(self, key: str, came_in: str) -> tuple[str, str]:
        """The header for the provider's key. `came_in` names the one that held the agent's."""

    @abstractmethod
    def error_body(self, error: Error) -> dict[str, Any]:
        """An error in the shape that this API's clients expect."""

    @abstractmethod
    def is_out_of_credit(self, error: object) -> bool:
        """Whether the `error` of a provider's answer says that the account has run dry."""

    def will_pass(self, error: object, headers: Mapping[str, str]) -> bool:
        """Whether a 402 is only for the moment, and not for want of credit."""
        return "retry-after" in headers
