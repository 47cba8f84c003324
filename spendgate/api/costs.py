"""What a caller says that some work cost."""

from typing import Literal

from pydantic import Field

from budgets.costs import Cost
from budgets.errors import Invalid
from spendgate.api.fields import Body, ByUnit, Id, Name


class CostIn(Body):
    usage: ByUnit | None = None
    billing: Literal["metered", "subscription"] = "metered"
    provider: Name | None = None
    model: Name | None = None
    estimate: bool = False
    session: Id | None = Field(
        None, description="Makes usage.usd this session's running total: only growth is booked."
    )

    async def cost(self) -> Cost:
        units = dict(self.usage or {})
        if "usd_list" in units:
            message = 'is worked out by the server. Send usd, with "billing": "subscription"'
            raise Invalid(message, field="usage.usd_list")
        return Cost(
            price=units.pop("usd", 0),
            subscription=self.billing == "subscription",
            units=units,
            provider=self.provider or "",
            model=self.model or "",
            estimate=self.estimate,
            note="The caller reported an estimate." if self.estimate else "",
            session=self.session or "",
        )
