"""What a caller says that some work cost."""

from datetime import datetime
from typing import Any, Literal

from msgspec.structs import replace
from pydantic import Field

from budgets.pricing import catalog
from budgets.rules.costs import Cost
from budgets.rules.errors import Invalid, at_field
from budgets.store.connections import in_thread
from budgets.store.transaction import Transaction, read
from spendgate.api.fields import Body, ByUnit, Id, Name


class CostIn(Body):
    # A response may hold the images that it drew.
    most_bytes = 32 * 1024 * 1024

    usage: ByUnit | None = None
    billing: Literal["metered", "subscription"] = "metered"
    provider: Name | None = None
    model: Name | None = None
    response: dict[str, Any] | None = Field(
        None, description="The provider's raw response, to be priced. It is not stored."
    )
    estimate: bool = False
    session: Id | None = Field(
        None, description="Makes usage.usd this session's running total: only growth is booked."
    )
    session_tokens: bool = Field(False, description="Makes usage.tokens a running total too.")

    async def costs(self, at: datetime | None = None) -> list[Cost]:
        """One for each model that a response shows, the main one first, at the prices of `at`."""
        units = dict(self.usage or {})
        if "usd_list" in units:
            message = 'is worked out by the server. Send usd, with "billing": "subscription"'
            raise Invalid(message, field="usage.usd_list")
        if self.session_tokens and not self.session:
            raise Invalid("needs a session", field="session_tokens")
        reported = Cost(
            price=units.pop("usd", 0),
            subscription=self.billing == "subscription",
            units=units,
            provider=self.provider or "",
            model=self.model or "",
            estimate=self.estimate,
            note="The caller reported an estimate." if self.estimate else "",
            session=self.session or "",
            session_tokens=self.session_tokens,
        )
        if self.response is None:
            return [reported]
        return await in_thread(self._priced, reported, at)

    def _priced(self, reported: Cost, at: datetime | None) -> list[Cost]:
        if not self.provider:
            raise Invalid('is needed to price a response, such as "openai"', field="provider")
        for unit in ("usd", "tokens"):
            if unit in (self.usage or {}):
                raise Invalid("cannot be sent with a response", field=f"usage.{unit}")
        if self.session:
            raise Invalid("goes with usage.usd, not with a response", field="session")
        tx = read()
        return of_response(tx, reported, self.response, at or tx.now)


def of_response(tx: Transaction, reported: Cost, response: object, at: datetime) -> list[Cost]:
    """`reported` has the provider, and whatever else the caller has said of the work."""
    prices = tx.rules.price_list(reported.provider, at, asked=reported.model)
    with at_field("response"):
        parts = catalog.read(prices.listed_as or reported.provider, response)
    main, *others = prices.costs(parts)
    return [
        replace(
            cost,
            subscription=reported.subscription,
            estimate=cost.estimate or reported.estimate,
            note=cost.note or reported.note,
        )
        for cost in (replace(main, units=main.units | reported.units), *others)
    ]
