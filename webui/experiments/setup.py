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
    """The first event to happen anew."""


class TurnSetup(Record):
    """What differs from the app as it is written. With nothing set, nothing does."""

    model: str | None = None
    """For every agent."""
    instructions: dict[str, str] = Field(default_factory=dict)
    """By agent."""
    descriptions: dict[str, str] = Field(default_factory=dict)
    """What the model is told of a tool, by the tool's name."""
    temperature: float | None = None
    """For every agent."""
    first_session: str | None = None
    """The session whose cache holds the prompts: a fork's original, or that one's original."""
    faults: list[Fault] = Field(default=[], validation_alias=AliasChoices("faults", "broken"))
    """They meet every call from the fork point on. Version 1 called them `broken`."""
    arguments: list[EditedArguments] = Field(default_factory=list)

    replay: ForkPoint | Recording | None = None
    """A turn to replay up to an event, or a recording to replay with no live model at all."""
    message: str | None = None
    """In place of the replayed turn's. The whole turn then runs live."""
    results: dict[str, str] = Field(default_factory=dict)
    """In place of Observations, by call id. It goes live after those at the fork point."""
    keep_faults: bool = True
    """Whether the faults injected into the replayed turn hold after the fork point too."""
    kept_faults: list[Fault] = Field(default_factory=list)
    """Those faults. They meet the calls that the replay has no result for."""
    allow_live: bool = False
    """Whether a tool may really run when the replay has no result for its arguments."""

    @classmethod
    def of(cls, info: SessionInfo) -> Self:
        return cls.model_validate_json(info.fork_settings) if info.fork_settings else cls()

    def after(self, fork: "TurnSetup") -> Self:
        """With what lasts of a fork's own set-up through all its turns."""
        lasting = {
            "model": self.model or fork.model,
            "instructions": fork.instructions | self.instructions,
            "descriptions": fork.descriptions | self.descriptions,
            "temperature": fork.temperature if self.temperature is None else self.temperature,
            "first_session": self.first_session or fork.first_session,
        }
        return self.model_copy(update=lasting)
