"""Entries of the log for what ADK has no event for."""

import time
from typing import Any, Literal, get_args

from pydantic import ConfigDict, Field, field_validator

from webui.base.records import Record

from .details import Failure
from .event import Event
from .model_call import ModelCall
from .observation import Origin

TurnOutcome = Literal["answered", "paused", "stopped", "failed", "interrupted"]


class BaseNote(Record):
    seq: int = 0
    """The place in the session's log, from 1. It is 0 until the note is stored."""
    timestamp: float = Field(default_factory=lambda: time.time())
    invocation_id: str = ""
    author: str = ""
    branch: str | None = None
    parent_call_id: str | None = None


class InitialState(BaseNote):
    """The state given when the session was created. Absent when there was none."""

    kind: Literal["initial_state"] = "initial_state"
    state: dict[str, Any]


class TurnStarted(BaseNote):
    """Opens a run of the agent named in `author`. Exactly one `TurnEnded` closes it."""

    kind: Literal["turn_started"] = "turn_started"
    number: int
    """Counted from 1. A resumption has the number of the turn that it resumes."""
    resumed: bool = False
    shared_state: dict[str, Any] = Field(default_factory=dict)
    """The `user:` and `app:` state that the turn began with."""
    conversation: str | None = None
    """Set for a watched program, which may hold several that know nothing of each other."""
    follows: bool | None = None
    """True when a watched program began this turn itself, in the same run as the turn before."""


class TurnEnded(BaseNote):
    """Closes a run. A summary made after the turn follows it in the log."""

    kind: Literal["turn_ended"] = "turn_ended"
    outcome: TurnOutcome
    answer_seq: int | None = None
    """The event that holds the final answer, if there is one."""


class StepStarted(BaseNote):
    """Describes one step of the open turn, such as a conversation of a pipeline or a span.

    The step's id is `branch`, its name is `author`, and it began at `timestamp`. Its entries are
    those of the turn that have the same `branch`. Steps that run side by side interleave. A branch
    with no such note is a step too, of which nothing more is known than its entries say.
    """

    kind: Literal["step_started"] = "step_started"
    parent: str | None = None
    """The id of the enclosing step. A step inside a tool call has `parent_call_id` too."""
    fed_by: list[str] = Field(default_factory=list)
    """The ids of the steps whose answers are in this step's prompt."""
    prompt: str | None = None
    """The lines of its prompt that no earlier step of the turn was given. None if none is new."""
    until: float | None = None
    """When the step ended, if its source says so. Otherwise it ends with its last entry."""


class ApiCall(BaseNote):
    """A watched program's call to its provider that is not read as a model's reply.

    Embeddings and reranking are examples. The call ended at `timestamp`.
    """

    kind: Literal["api_call"] = "api_call"
    method: str
    url: str
    model: str | None = None
    status: int | None = None
    """None when no reply began."""
    duration: float
    """In seconds."""
    problem: str | None = None
    """The provider's words, if the call failed."""
    origin: Origin | None = None
    exchange: str
    """The id of the `Exchange` that holds its bytes."""


class Retry(BaseNote):
    """A model call failed and will be made again. Text that it had streamed no longer counts."""

    kind: Literal["retry"] = "retry"
    cause: Literal["rate_limit", "server_error", "timeout", "connection", "broken_stream"]
    message: str
    """The provider's own words."""
    status: int | None = None
    attempt: int
    """The attempt that failed, from 1."""
    max_attempts: int | None = None
    """None for a watched program, whose limit is not known."""
    wait: float
    """Seconds from `timestamp` to the next attempt."""
    injected: bool = False


class Paced(BaseNote):
    """A model call waits, to stay within `LLM_RPM`."""

    kind: Literal["paced"] = "paced"
    wait: float
    rpm: float


class ParameterAdapted(BaseNote):
    """The provider refused a parameter, so the call is made again without it."""

    kind: Literal["parameter_adapted"] = "parameter_adapted"
    model: str
    parameter: str
    renamed_to: str | None = None
    message: str
    injected: bool = False


class ToolFinished(BaseNote):
    """A call has run but is not answered yet, so a resumption need not repeat it.

    It is one of several parallel calls, whose joint response will hold this result too; or it
    ran on past the turn's end; or it is long-running, and then `response` has no content.
    """

    kind: Literal["tool_finished"] = "tool_finished"
    call_id: str
    response: Event


class NodeNote(BaseNote):
    """What the two notes about one run of a workflow's function node have in common."""

    path: str
    """The node's path, as in `node_info`, such as `desk@1/charge@1`."""
    inputs: str
    """A hash of what the node was given. A replay stands in only for the same inputs."""

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2].partition("@")[0]


class NodeStarted(NodeNote):
    """A function node begins. No `NodeFinished` follows if it raises or is cut off."""

    kind: Literal["node_started"] = "node_started"
    origin: Origin | None = None


class NodeFinished(NodeNote):
    """A function node has returned, or waits for the user."""

    kind: Literal["node_finished"] = "node_finished"
    events: list[Event] = Field(default_factory=list)
    """What the node gave, before any plugin changed it. A replay gives these again."""


class CompactionFailed(BaseNote):
    """A summary was empty or raised. Nothing is hidden, and it is tried again later."""

    kind: Literal["compaction_failed"] = "compaction_failed"
    failure: Failure
    model_call: ModelCall | None = None


class Notice(BaseNote):
    """Something went wrong that neither ended the turn nor is a tool's result."""

    kind: Literal["notice"] = "notice"
    code: str
    """A stable name for the kind of problem, such as `prompt_truncated`."""
    message: str


class ProgramEnded(BaseNote):
    """A watched program has exited. It follows the last of its turns."""

    kind: Literal["program_ended"] = "program_ended"
    status: int
    output: str | None = None
    """The end of what it wrote to standard output and standard error, without keys."""


class OpaqueNote(BaseNote):
    """A note of a kind that this release does not know. It is kept whole, and shown as it is."""

    model_config = ConfigDict(extra="allow")
    kind: str

    @field_validator("kind")
    @classmethod
    def _is_no_event(cls, kind: str) -> str:
        if kind == "event":  # The database files events under this kind.
            raise ValueError("an event has no `kind`")
        return kind


KnownNote = (
    InitialState
    | TurnStarted
    | TurnEnded
    | StepStarted
    | ApiCall
    | Retry
    | Paced
    | ParameterAdapted
    | ToolFinished
    | NodeStarted
    | NodeFinished
    | CompactionFailed
    | Notice
    | ProgramEnded
)
Note = KnownNote | OpaqueNote
Entry = Event | Note
"""One line of a session's log. In JSON, a note has a `kind` and an event has none."""

NOTE_CLASSES: dict[str, type[Note]] = {
    each.model_fields["kind"].default: each for each in get_args(KnownNote)
}
