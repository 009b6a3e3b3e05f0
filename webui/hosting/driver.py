"""What runs a project's turns. A project that has none can only be read."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from webui.experiments.experiment import Experiment
from webui.insights.flags import Corrections
from webui.log import Entry
from webui.log.content import Content
from webui.log.storage import SessionKey

from .app_info import AppInfo
from .app_thread import AppThread
from .errors import LoadFailure
from .services import StoredServices

Ability = Literal[
    "chat",  # Start a turn.
    "resume",  # Take up a turn that was cut off.
    "rewind",  # Take a turn back, and run it again in the same session.
    "edit_state",  # Hand the agent a state that the user has edited.
    "summarise",  # Summarise the history after a turn has ended.
    "choose_model",  # Put the agents on the model that the user picks.
    "faults",  # Break model calls and tool results on purpose.
    "stepping",  # Hold a model call until the user lets it go.
    "replay",  # Run a turn on its recordings, as forks, sweeps and saved tests do.
    "list_tools",  # Name every tool before any turn has run.
    "control_tools",  # Hold, replay or withhold a tool call before the tool runs.
    "try_tool",  # Run one tool with no model.
    "run_command",  # Run a program by its command line, tools and all.
]
"""Something that a driver can do. Callers ask for an ability, never for the kind of driver."""


@dataclass(frozen=True, kw_only=True, slots=True)
class TurnRequest:
    key: SessionKey
    services: StoredServices
    experiment: Experiment
    corrections: Corrections = field(default_factory=Corrections)
    message: Content | None = None
    invocation_id: str | None = None
    state_delta: dict[str, Any] | None = None
    streaming: bool = True
    stop: asyncio.Event = field(default_factory=asyncio.Event)


class Driver(ABC):
    """`run` is iterated on `thread`. The rest may be used from any thread or loop."""

    thread: AppThread
    stop_seconds: float = 3
    """How long the end of the process waits for its turns to stop."""

    @property
    @abstractmethod
    def abilities(self) -> frozenset[Ability]:
        """What the driver can do. Until it has loaded, this is the most that it may do."""

    @property
    @abstractmethod
    def info(self) -> AppInfo | None:
        """The app's structure, or None until the driver has loaded."""

    @property
    @abstractmethod
    def error(self) -> LoadFailure | None: ...

    @property
    @abstractmethod
    def warnings(self) -> list[str]: ...

    @property
    @abstractmethod
    def scripted(self) -> bool:
        """Whether the next turn is on the demo provider."""

    @abstractmethod
    def use_script(self) -> None:
        """Puts the coming turns on the demo provider, which reads the folder's `demo.yaml`."""

    @abstractmethod
    def last_edit(self) -> float:
        """When the code or settings that it is known to use were last written."""

    def keep_for_tests(self, state: Mapping[str, object]) -> None:  # noqa: B027 (code needs none)
        """A test that begins with this state is being saved. It must also run on a fresh clone."""

    @abstractmethod
    async def load(self) -> AppInfo:
        """Raises `AppLoadError`."""

    @abstractmethod
    def run(self, request: TurnRequest) -> AsyncGenerator[Entry, None]:
        """Yields each entry once it is stored, and the partial events.

        Raises before the first entry to refuse the turn, and after the last if the turn failed.
        """

    @abstractmethod
    async def close(self) -> None: ...
