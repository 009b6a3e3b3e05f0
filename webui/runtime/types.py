"""Message content and generation settings, under the names of `google.genai.types`."""

from enum import StrEnum
from typing import Any, Self

from pydantic import Field

from webui.base.records import Options
from webui.log.content import Blob as Blob
from webui.log.content import Content as Content
from webui.log.content import FileData as FileData
from webui.log.content import FinishReason as FinishReason
from webui.log.content import FunctionCall as FunctionCall
from webui.log.content import FunctionResponse as FunctionResponse
from webui.log.content import (
    GenerateContentResponseUsageMetadata as GenerateContentResponseUsageMetadata,
)
from webui.log.content import Part as Part

from .gemini_types import HarmBlockThreshold as HarmBlockThreshold
from .gemini_types import HarmCategory as HarmCategory
from .gemini_types import HttpRetryOptions as HttpRetryOptions
from .gemini_types import SafetySetting as SafetySetting


def UserContent(parts: str | Part | list[str | Part]) -> Content:
    return _content("user", parts)


def ModelContent(parts: str | Part | list[str | Part]) -> Content:
    return _content("model", parts)


def _content(role: str, parts: str | Part | list[str | Part]) -> Content:
    """A plain `Content`, so that a message is the same before it is stored and after."""
    listed = parts if isinstance(parts, list) else [parts]
    return Content(role=role, parts=[Part(text=p) if isinstance(p, str) else p for p in listed])


class FunctionDeclaration(Options):
    """A tool, as the model is told of it."""

    name: str
    description: str = ""
    parameters_json_schema: dict[str, Any] | None = None


class Tool(Options):
    function_declarations: list[FunctionDeclaration] = Field(default_factory=list)


class HttpOptions(Options):
    timeout: int | None = Field(default=None, gt=0)
    """In milliseconds."""
    headers: dict[str, str] | None = Field(default=None, repr=False)
    extra_body: dict[str, Any] | None = None
    """Fields to add to the request's body."""


class ThinkingLevel(StrEnum):
    THINKING_LEVEL_UNSPECIFIED = "THINKING_LEVEL_UNSPECIFIED"
    MINIMAL = "MINIMAL"
    LOW = "LOW"
    MEDIUM = "MEDIUM"
    HIGH = "HIGH"
    XHIGH = "XHIGH"

    @classmethod
    def _missing_(cls, value: object) -> Self | None:
        return cls.__members__.get(str(value).upper())


class ThinkingConfig(Options):
    """How much the model reasons. docs/models.md says what each provider is sent."""

    include_thoughts: bool | None = None
    thinking_budget: int | None = Field(default=None, ge=-1)
    """In tokens. 0 turns reasoning off, and -1 leaves it to the model."""
    thinking_level: ThinkingLevel | None = None


class GenerateContentConfig(Options):
    """Generation settings. One that is None is not sent."""

    system_instruction: str | None = None
    tools: list[Tool] | None = None
    temperature: float | None = None
    top_p: float | None = None
    max_output_tokens: int | None = None
    stop_sequences: list[str] | None = None
    seed: int | None = None
    presence_penalty: float | None = None
    frequency_penalty: float | None = None
    response_mime_type: str | None = None
    response_schema: Any = None
    """A pydantic model, or a JSON Schema as a dict."""
    thinking_config: ThinkingConfig | None = None
    http_options: HttpOptions | None = None
    safety_settings: list[SafetySetting] | None = None
    top_k: float | None = None
    """This and `safety_settings` are never sent, and a notice says so."""
