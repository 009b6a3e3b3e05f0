"""A reply that we write ourselves: for the demo provider, a fork, or an old recording."""

import json
from dataclasses import dataclass, field
from typing import Self

from webui.log.content import (
    GenerateContentResponseUsageMetadata,
    Part,
    kept_on,
    unparsed_arguments,
)
from webui.log.response import LlmResponse

from .json_values import Json, as_text
from .request import ToolCall

BLANK_OBSERVATION = {"role": "user", "content": "Observation: (to come)"}
"""The message that follows a reply which makes its call in text."""


@dataclass(frozen=True, slots=True, kw_only=True)
class OutgoingReply:
    model: str
    text: str = ""
    reasoning: str = ""
    calls: list[ToolCall] = field(default_factory=list)
    is_cut: bool = False
    """Whether the token limit ended it."""
    usage: GenerateContentResponseUsageMetadata | None = None
    kept: Json = field(default_factory=dict)
    """The fields that the provider wants back with the message."""

    @classmethod
    def of(cls, response: LlmResponse, model: str = "") -> Self:
        content = response.content
        parts = content.parts if content else []
        return cls(
            model=response.model_version or model,
            text=content.text if content else "",
            reasoning=content.reasoning if content else "",
            calls=[_call(part) for part in parts if part.function_call],
            is_cut=response.turnscope.cut == "length",
            usage=response.usage_metadata,
            kept={name: value for part in parts for name, value in kept_on(part).items()},
        )


def _call(part: Part) -> ToolCall:
    assert part.function_call
    call = part.function_call
    return ToolCall(call.id or "", call.name, unparsed_arguments(part) or as_text(call.args))


def data_event(data: Json) -> str:
    return f"data: {json.dumps(data)}\n\n"


def named_event(kind: str, **fields: object) -> str:
    return f"event: {kind}\n{data_event({'type': kind, **fields})}"
