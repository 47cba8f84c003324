"""OpenAI's Images API: drawing an image, and editing one."""

import re
from typing import Annotated, Any

from pydantic import Field

from budgets.pricing.usage import IMAGE_MODEL, items, label
from spendgate.gateway import bodies, forms, input_size
from spendgate.gateway.bodies import Label, Whole
from spendgate.gateway.dialects.base import JSON, Call, Incoming
from spendgate.gateway.dialects.openai import uploads
from spendgate.gateway.reservation import DEFAULT_OUTPUT, OtherModel, WorstCase

# Allowances in tokens for one image of up to USUAL_PIXELS. No request can cap them.
TOKENS_BY_QUALITY = {"low": 600, "medium": 2000, "xhigh": 16_000, "max": 16_000}
TOKENS_AT_HIGH_QUALITY = 8000
USUAL_PIXELS = 1536 * 1024
TOKENS_FOR_A_PREVIEW = 100

Count = Annotated[Whole, Field(ge=0, le=1000)]


class ImageFields(bodies.Fields):
    model: Label | None = None
    prompt: str = ""
    stream: bool | None = None
    n: Count | None = None
    frame_count: Count | None = None
    partial_images: Count | None = None
    quality: str | None = None
    size: str | None = None


def read(incoming: Incoming) -> Call:
    if forms.is_form(incoming.content_type):
        form = forms.parse(incoming.body, incoming.content_type)
        fields, content_type = uploads.fields_of(form, ImageFields), incoming.content_type
        given, svg_author = len(form.files), label(form.texts, "svg[model]")
    else:
        content, fields = bodies.parse(incoming.body, ImageFields)
        given, svg_author = _images_in(content), label(content, "svg", "model")
        content_type = JSON
    worst = WorstCase(
        fields.model or IMAGE_MODEL,
        input=input_size.most_tokens(fields.prompt) + 1,
        cap=_tokens_for_one(fields),
        output_kind="output_image",
        choices=(fields.n or 1) * (fields.frame_count or 1),
        extras={"input_image": given * input_size.IMAGE},
    )
    if svg_author:
        worst.others.append(OtherModel(svg_author, DEFAULT_OUTPUT, tier=""))
    return Call(incoming.body, worst, uploads.LastEventMeter(), bool(fields.stream), content_type)


def _images_in(content: dict[str, Any]) -> int:
    singles = ("image", "mask", "markup", "previous_request_id")
    return len(items(content, "images")) + sum(1 for name in singles if content.get(name))


def _tokens_for_one(fields: ImageFields) -> int:
    tokens = TOKENS_BY_QUALITY.get(fields.quality or "", TOKENS_AT_HIGH_QUALITY)
    if size := re.fullmatch(r"([0-9]{1,5})x([0-9]{1,5})", fields.size or ""):
        tokens = max(tokens, tokens * int(size[1]) * int(size[2]) // USUAL_PIXELS)
    return tokens + (fields.partial_images or 0) * TOKENS_FOR_A_PREVIEW
