"""What surrounds one call to a model: its record, its way to the log, and its injected faults.

ADK's interface hands a model only its request, and a custom model may pass that on to one of ours.
So the context reaches the client in a context variable.
"""

import logging
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Literal

from webui.dialects import Json
from webui.log import ModelCall, Note

logger = logging.getLogger(__name__)

ModelFault = Literal["rate_limit", "temperature", "cut_stream"]


async def _log_note(note: Note) -> None:
    logger.warning("%s", note.model_dump_json(exclude_defaults=True))


@dataclass(slots=True)
class CallContext:
    record: ModelCall = field(default_factory=lambda: ModelCall(model=""))
    """The client fills this in. It is stored however the call ends."""
    report: Callable[[Note], Awaitable[None]] = _log_note
    """Puts a note, such as a retry, in the session's log."""
    faults: Iterator[ModelFault] = field(default_factory=lambda: iter(()))
    """The fault to inject into each attempt, until there are no more."""
    started: float = field(default_factory=time.perf_counter)
    is_held: bool = False
    """True while the call waits to be made, and still true if it was stopped there."""

    @property
    def elapsed(self) -> float:
        return time.perf_counter() - self.started

    def start(self) -> None:
        """Starts the clock afresh, so that time spent held is not counted as the model's."""
        self.started, self.is_held = time.perf_counter(), False

    def note_token(self) -> None:
        if self.record.time_to_first_token is None:
            self.record.time_to_first_token = self.elapsed

    def note_end(self, rebuild: Callable[[], Json | None]) -> None:
        """`rebuild` gives the request to record if the client has not shown what it sent."""
        self.record.duration = self.elapsed
        if self.record.request is None:
            self.record.request = rebuild()


_current: ContextVar[CallContext | None] = ContextVar("model_call", default=None)


def current_call() -> CallContext:
    """A model that is called outside any turn gets a context that nobody reads."""
    return _current.get() or CallContext()


@contextmanager
def use_call(context: CallContext) -> Iterator[None]:
    token = _current.set(context)
    try:
        yield
    finally:
        _current.reset(token)
