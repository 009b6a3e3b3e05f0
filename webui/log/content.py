"""What a message is made of, under the names of `google.genai.types`."""

import json
from dataclasses import dataclass, field
from email.message import Message
from enum import StrEnum
from functools import cached_property
from typing import Any, Self

from pydantic import Field, PrivateAttr

from webui.base.decoding import decode_text
from webui.base.records import Record

PDF = "application/pdf"

_to_json = json.JSONEncoder(ensure_ascii=False).encode


@dataclass
class FileContents:
    """A file's bytes and text, which all copies of its `Blob` share. They compare without it."""

    data: bytes = field(default=b"", compare=False)

    @cached_property
    def text(self) -> str | None:
        return decode_text(self.data)

    def __deepcopy__(self, memo: object) -> Self:
        return self


class Blob(Record):
    """A file's bytes, carried inside a message."""

    data: bytes
    mime_type: str
    display_name: str | None = None
    _contents: FileContents = PrivateAttr(default_factory=FileContents)

    def as_text(self) -> str | None:
        """The text that a model reads of this file, in the `charset` that its type may name.

        It is None for a picture, a PDF or other data, and for text whose encoding is in doubt.
        """
        if is_media(self):
            return None
        header = Message()
        header["Content-Type"] = self.mime_type
        charset = header.get_content_charset()
        return decode_text(self.data, charset) if charset else contents_of(self).text


def is_media(blob: Blob) -> bool:
    """Whether a model gets the file itself, and not its text."""
    is_picture = blob.mime_type.startswith("image/") and blob.mime_type != "image/svg+xml"
    return is_picture or blob.mime_type == PDF


def contents_of(blob: Blob) -> FileContents:
    if blob._contents.data is not blob.data:
        blob._contents = FileContents(blob.data)
    return blob._contents


def put_contents(blob: Blob, contents: FileContents) -> None:
    blob.data, blob._contents = contents.data, contents


class FileData(Record):
    """A file that is named by its address."""

    file_uri: str
    mime_type: str | None = None
    display_name: str | None = None


class FunctionCall(Record):
    """The model's request to run a tool."""

    id: str | None = None
    name: str
    args: dict[str, Any] = Field(default_factory=dict)


class FunctionResponse(Record):
    """A tool's result. One that is not a dict stands under the key `result`."""

    id: str | None = None
    name: str = ""
    response: dict[str, Any] = Field(default_factory=dict)

    def as_text(self) -> str:
        """The string that a model reads for this response."""
        value = unwrapped(self.response)
        return value if isinstance(value, str) else _to_json(value)


def unwrapped(response: Any) -> Any:
    """What the tool returned: a response holds any value but a dict under the one key `result`."""
    is_wrapped = isinstance(response, dict) and response.keys() == {"result"}
    return response["result"] if is_wrapped else response


class Part(Record):
    """One piece of a message."""

    text: str | None = None
    thought: bool | None = None
    """True when `text` is the model's reasoning, not its answer."""
    function_call: FunctionCall | None = None
    function_response: FunctionResponse | None = None
    inline_data: Blob | None = None
    file_data: FileData | None = None
    part_metadata: dict[str, Any] | None = None
    """Under `turnscope`: what a provider wants sent back, and a call's `unparsedArguments`."""

    @classmethod
    def from_text(cls, *, text: str) -> Self:
        return cls(text=text)

    @classmethod
    def from_bytes(cls, *, data: bytes, mime_type: str) -> Self:
        return cls(inline_data=Blob(data=data, mime_type=mime_type))

    @classmethod
    def from_uri(cls, *, file_uri: str, mime_type: str | None = None) -> Self:
        return cls(file_data=FileData(file_uri=file_uri, mime_type=mime_type))

    @classmethod
    def from_function_call(cls, *, name: str, args: dict[str, Any]) -> Self:
        return cls(function_call=FunctionCall(name=name, args=args))

    @classmethod
    def from_function_response(cls, *, name: str, response: dict[str, Any]) -> Self:
        return cls(function_response=FunctionResponse(name=name, response=response))


def kept_on(part: Part) -> dict[str, Any]:
    """Our own entries in the part's metadata."""
    kept: dict[str, Any] = (part.part_metadata or {}).get("turnscope", {})
    return kept


def unparsed_arguments(part: Part) -> str | None:
    """What the model wrote for a call, if it was no JSON object. Its `args` are then empty."""
    return kept_on(part).get("unparsedArguments")


class Content(Record):
    """One message. The role is `user` or `model`; tool results have the role `user`."""

    role: str | None = None
    parts: list[Part] = Field(default_factory=list)

    @classmethod
    def from_text(cls, text: str, *, role: str = "user") -> Self:
        return cls(role=role, parts=[Part(text=text)])

    @property
    def text(self) -> str:
        """The message's text, without reasoning."""
        return "".join(part.text for part in self.parts if part.text and not part.thought)

    @property
    def reasoning(self) -> str:
        return "".join(part.text for part in self.parts if part.text and part.thought)


class FinishReason(StrEnum):
    STOP = "STOP"
    MAX_TOKENS = "MAX_TOKENS"
    SAFETY = "SAFETY"
    MALFORMED_FUNCTION_CALL = "MALFORMED_FUNCTION_CALL"
    OTHER = "OTHER"


class GenerateContentResponseUsageMetadata(Record):
    """Token counts as the provider reported them. None means "not reported", which is not 0."""

    prompt_token_count: int | None = None
    candidates_token_count: int | None = None
    total_token_count: int | None = None
    cached_content_token_count: int | None = None
    thoughts_token_count: int | None = None
