"""What every dialect's writer does."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

from webui.dialects import Json
from webui.log.content import (
    GenerateContentResponseUsageMetadata,
    Part,
    kept_on,
    unparsed_arguments,
)
from webui.log.response import LlmResponse

BLANK_OBSERVATION = {"role": "user", "content": "Observation: (to come)"}
"""What follows a reply that makes its call in text."""


class SaidCall(NamedTuple):
    id: str
    name: str
    arguments: str


@dataclass(frozen=True, slots=True)
class Said:
    """A reply, as much of it as the log keeps."""

    model: str
    text: str
    reasoning: str
    calls: list[SaidCall]
    is_cut: bool
    usage: GenerateContentResponseUsageMetadata | None
    kept: Json
    """Fields that the provider wants back with the message."""

    @classmethod
    def of(cls, response: LlmResponse, model: str) -> Self:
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


def _call(part: Part) -> SaidCall:
    assert part.function_call
    call = part.function_call
    arguments = unparsed_arguments(part) or json.dumps(call.args, ensure_ascii=False)
    return SaidCall(call.id or "", call.name, arguments)


class Form(ABC):
    def encode(self, said: Said, *, stream: bool) -> bytes:
        """The body of a response."""
        if not stream:
            return json.dumps(self.whole(said)).encode()
        return "".join(f"{event}\n\n" for event in self.events(said)).encode()

    @abstractmethod
    def whole(self, said: Said) -> Json: ...

    @abstractmethod
    def events(self, said: Said) -> Iterator[str]: ...

    @abstractmethod
    def results(self, body: Json) -> list[Json]:
        """The request's tool results, in order, for `set_result` to change in place."""

    @abstractmethod
    def set_result(self, result: Json, text: str, *, failed: bool) -> None: ...

    @abstractmethod
    def with_instruction(self, body: Json, instruction: str) -> Json: ...

    @abstractmethod
    def followed_by(self, body: Json, said: Said, reply_id: str | None) -> Json:
        """The next request: this one, its reply, and a blank result for each call."""


def named_event(kind: str, **fields: object) -> str:
    return f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}"
