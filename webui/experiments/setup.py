"""The one way to configure a turn. A fork stores its own."""

from typing import Self

from pydantic import AliasChoices, Field

from webui.base.records import Record
from webui.log.storage import SessionInfo

from .faults import EditedArguments, Fault
from .recording import Recording


class ForkPoint(Record):
    session_id: str
    seq: int
    """The sequence number of the first event to happen anew."""


class TurnSetup(Record):
    """What differs from the app as it is written. With nothing set, nothing does."""

    model: str | None = None
    """The model that every agent is put on."""
    instructions: dict[str, str] = Field(default_factory=dict)
    """The instructions to use, by the agent's name."""
    descriptions: dict[str, str] = Field(default_factory=dict)
    """What the model is told of a tool, by the tool's name."""
    temperature: float | None = None
    """The temperature for every agent."""
    first_session: str | None = None
    """The session whose cache holds the prompts: a fork's original, or that one's original."""
    faults: list[Fault] = Field(default=[], validation_alias=AliasChoices("faults", "broken"))
    """The faults to inject from the fork point on. Version 1 called them `broken`."""
    arguments: list[EditedArguments] = Field(default_factory=list)

    replay: ForkPoint | Recording | None = None
    """A turn to replay up to an event, or a recording to replay with no live model at all."""
    message: str | None = None
    """A message in place of the replayed turn's. The whole turn then runs live."""
    results: dict[str, str] = Field(default_factory=dict)
    """Edited tool results, by call id. The turn goes live after those at the fork point."""
    keep_faults: bool = True
    """Whether the faults injected into the replayed turn hold after the fork point too."""
    kept_faults: list[Fault] = Field(default_factory=list)
    """The replayed turn's own faults, which break the calls that have no recorded result."""
    allow_live: bool = False
    """Whether a tool may really run when the replay has no result for its arguments."""

    @classmethod
    def of(cls, info: SessionInfo) -> Self:
        return cls.model_validate_json(info.fork_settings) if info.fork_settings else cls()

    def after(self, fork: "TurnSetup") -> Self:
        """Returns this set-up, with the changes that a fork keeps through all its turns."""
        lasting = {
            "model": self.model or fork.model,
            "instructions": fork.instructions | self.instructions,
            "descriptions": fork.descriptions | self.descriptions,
            "temperature": fork.temperature if self.temperature is None else self.temperature,
            "first_session": self.first_session or fork.first_session,
        }
        return self.model_copy(update=lasting)
