"""How one try at a call went. The relay writes it, and the settlement reads it."""

import time
from dataclasses import dataclass, field

from budgets.rules.costs import Cost
from spendgate.gateway.usage.meter import Meter

# The ways in which a try can fail at its provider.
ERRORS = ("unreachable", "rate_limited", "out_of_credit", "rejected", "server_error", "broken")


@dataclass(slots=True)
class Outcome:
    meter: Meter
    # Whether the answer is expected as a stream, and then whether it is one.
    is_stream: bool
    started: float = field(default_factory=time.monotonic)
    # The cap that the gateway sent, if it sent one.
    cap: int | None = None
    # The most that the model can write, if the provider has said so in refusing a larger cap.
    longest_answer: int = 0
    # It has refused one that did not fit in its context window.
    has_small_window: bool = False
    served_model: str = ""
    # The status of the provider's answer, and unless that is an error, how long it took to begin.
    status: int = 0
    first_byte_seconds: float | None = None
    # What was booked for it.
    costs: list[Cost] = field(default_factory=list)

    # The provider has the request, and has not refused it.
    may_be_billed: bool = False
    # It has sent the headers of an answer, and then all of that answer.
    has_begun: bool = False
    is_complete: bool = False
    # The call was given up before the provider had said anything.
    has_hung: bool = False
    has_failed: bool = False
    is_out_of_credit: bool = False
    # The provider is down and has done no work, and the caller still waits.
    met_outage: bool = False
    # The caller has been sent the start of the answer.
    has_started: bool = False
    # The answer stopped at a cap that the gateway had lowered to fit the money.
    is_cut: bool = False
    # Why the cost is an estimate, should it come to one.
    why: str = "The connection to the provider broke."

    @property
    def seconds(self) -> float:
        return time.monotonic() - self.started

    @property
    def error(self) -> str:
        """One of ERRORS, or empty. A caller who hangs up is no error of the provider's."""
        if not self.has_failed:
            return ""
        if self.is_out_of_credit:
            return "out_of_credit"
        if self.status >= 400:
            other = "server_error" if self.status >= 500 else "rejected"
            return "rate_limited" if self.status == 429 else other
        return "broken" if self.has_begun else "unreachable"
