"""An owner's own prices for a model."""

from decimal import Decimal
from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator
from pydantic_core import PydanticCustomError

Price = Annotated[Decimal, Field(ge=0, le=1_000_000, decimal_places=9)]
Tokens = Annotated[int, Field(gt=0, le=10**9)]


class Rate(BaseModel):
    """Dollars per million tokens. A cache price that is left out is the input price."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    input: Price
    output: Price
    cache_read: Price | None = None
    cache_write: Price | None = None
    cache_write_1h: Price | None = None

    # With a prompt of more than `long_above` tokens, the whole request costs the long prices.
    long_above: Tokens | None = None
    long_input: Price | None = None
    long_output: Price | None = None

    # Factors on the token prices, by the service tier that served the request.
    flex: Price | None = None
    priority: Price | None = None

    # Dollars per search.
    web_search: Price | None = None
    context_window: Tokens | None = None

    @model_validator(mode="after")
    def _check_long_prices(self) -> Self:
        if (self.long_above is None) != (self.long_input is None and self.long_output is None):
            message = "long_above goes together with long_input or long_output"
            raise PydanticCustomError("long_prices", message)
        return self
