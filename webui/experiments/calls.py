"""What a source tells an `Experiment` about a call, and the answers that it can get."""

from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from webui.dialects import Json
from webui.log import ModelCall
from webui.log.history import Speaker

from .faults import Fault
from .recording import RecordedResult


@dataclass(frozen=True, slots=True)
class PromptChanges:
    """How one agent's next request is to differ. A field that is None or empty changes nothing."""

    model: str | None = None
    instruction: str | None = None
    descriptions: Mapping[str, str] = field(default_factory=dict)
    """What the model is told of each tool, by the tool's name."""
    temperature: float | None = None

    def __bool__(self) -> bool:
        return self != PromptChanges()


@dataclass(frozen=True, slots=True)
class ModelRequest:
    """A call that an agent, or the summariser, is about to make to its model."""

    speaker: Speaker
    record: ModelCall
    """The call's entry in the log. A replay notes in it where the reply came from."""
    body: Callable[[], Json]
    """Builds the request, which is needed only to show it at a pause or to replay it."""
    adapted_forms: Callable[[Json], Iterable[Json]] = lambda _: ()
    """Gives the forms that the client may have adapted the body to when it was recorded."""
    caller_retries: bool = False
    """True when each attempt is a call of its own, so that a replay must meet faults too."""
    waits_for_branch: bool = False
    """True when the source reports its events to `Experiment.order`, which can then hold it."""


@dataclass(frozen=True, slots=True)
class ToolCall:
    """A call that a model has made to a tool."""

    agent: str
    tool: str
    args: dict[str, Any]
    """The arguments. The experiment changes them in place if the user edits them."""
    stage: Literal["due", "refused", "finished"] = "due"
    """The tool is about to run; or it cannot, as the call is rejected or invalid; or it has run."""
    kind: Literal["tool", "control", "agent"] = "tool"
    """A control tool only steers the turn. An agent's own calls each come to the hooks."""
    branch: str | None = None
    confirmed: bool | None = None
    """The user's answer, if they have been asked to approve the call."""

    @property
    def is_harmless(self) -> bool:
        return self.kind in ("control", "agent")

    def change_args(self, args: dict[str, Any]) -> None:
        self.args.clear()
        self.args.update(args)


RunTool = Callable[[], Awaitable[Any]]


@dataclass(frozen=True, slots=True)
class Ran:
    """What the tool returned when it really ran."""

    value: Any


@dataclass(frozen=True, slots=True)
class Supplied:
    """A result that the user typed while the call was held."""

    value: Any


@dataclass(frozen=True, slots=True)
class HeldBack:
    """A call that a replay has no result for, and that the user has not allowed to run."""

    tool: str

    def __str__(self) -> str:
        cause = "no result is recorded for these arguments, and live calls are off"
        return f"{self.tool} was not run: {cause}."


Substitute = Fault | RecordedResult | Supplied | HeldBack
"""What takes the place of a tool's own result."""
