"""What an event does, besides saying something."""

from typing import Any

from pydantic import Field, model_validator
from pydantic_core import from_json

from webui.base.records import Record

from .content import Content

Route = bool | int | str


class EventCompaction(Record):
    """A summary of earlier events."""

    start_timestamp: float
    end_timestamp: float
    compacted_content: Content


class ToolConfirmation(Record):
    """A question to the user before a tool runs, or the answer to it."""

    hint: str = ""
    confirmed: bool = False
    payload: Any = None

    @model_validator(mode="before")
    @classmethod
    def _unwrap(cls, data: Any) -> Any:
        """ADK also takes the answer under the one key `response`, as JSON text or as it is."""
        if not (isinstance(data, dict) and data.keys() == {"response"}):
            return data
        answer = data["response"]
        answer = from_json(answer) if isinstance(answer, str) else answer
        if isinstance(answer, dict):
            return {name: value for name, value in answer.items() if value is not None}
        return answer


class EventActions(Record):
    state_delta: dict[str, Any] = Field(default_factory=dict)
    artifact_delta: dict[str, int] = Field(default_factory=dict)
    """The version that was saved, by file name."""
    transfer_to_agent: str | None = None
    escalate: bool | None = None
    """Ends the enclosing `LoopAgent`s."""
    skip_summarization: bool | None = None
    """No model call follows this tool result."""
    requested_tool_confirmations: dict[str, ToolConfirmation] = Field(default_factory=dict)
    requested_auth_configs: dict[str, Any] = Field(default_factory=dict, max_length=0)
    """Always empty: it is here for ADK's clients, and credentials never enter the log."""
    compaction: EventCompaction | None = None
    agent_state: dict[str, Any] | None = None
    """A checkpoint from which the author resumes."""
    end_of_agent: bool | None = None
    rewind_before_invocation_id: str | None = None
    route: Route | list[Route] | None = None
