"""The bodies of requests. A field that we do not offer is refused by name."""

from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

from webui.base.plain import plain
from webui.base.records import Record
from webui.log.content import Content, Part


def _without_nulls(value: Any) -> Any:
    """Clients that dump google-genai's models send a null for every field that they did not set."""
    if isinstance(value, list):
        return [_without_nulls(each) for each in value]
    if not isinstance(value, dict):
        return value
    return {
        name: each if name in ("args", "response") else _without_nulls(each)
        for name, each in value.items()
        if each is not None
    }


def _addressable(name: str) -> str:
    if "/" in name or name.strip() in (".", ".."):
        raise ValueError("it must be usable as one step of a URL's path")
    return name


def _has_parts(message: Content) -> Content:
    if not message.parts:
        raise ValueError("it needs at least one of `parts`")
    return message.model_copy(update={"role": message.role or "user"})


State = Annotated[dict[str, Any], AfterValidator(plain)]
SessionId = Annotated[str, AfterValidator(_addressable)]
UserMessage = Annotated[Content, BeforeValidator(_without_nulls), AfterValidator(_has_parts)]


class CreateSession(Record):
    session_id: SessionId | None = None
    state: State | None = None
    events: list[dict[str, Any]] | None = Field(default=None, description="ADK events.")
    options: dict[str, Any] | None = Field(
        default=None, description="For ADK's cloud session services. Ours has none to apply."
    )


class UpdateSession(Record):
    state_delta: State


class Rewind(Record):
    rewind_before_invocation_id: str


class SaveArtifact(Record):
    filename: str = Field(min_length=1)
    artifact: Annotated[Part, BeforeValidator(_without_nulls)]
    custom_metadata: State | None = None


class UpdateMemory(Record):
    session_id: str


class RunRequest(Record):
    app_name: str | None = Field(default=None, description="Optional when one app is served.")
    user_id: str
    session_id: str
    new_message: UserMessage | None = None
    state_delta: State | None = None
    invocation_id: str | None = Field(default=None, description="The turn to resume.")
    streaming: bool = Field(default=False, description="`/run_sse` then sends partial events.")
    function_call_event_id: str | None = Field(
        default=None, description="Not needed: a response is matched to its call by id."
    )
    custom_metadata: None = Field(default=None, description="Not offered.")
    service_tier: None = Field(default=None, description="Not offered.")
