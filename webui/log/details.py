"""Everything that Turnscope adds to an ADK event. In JSON it sits under the `turnscope` key."""

import traceback
from pathlib import Path
from typing import Literal, Self

from pydantic import Field

from webui.base.errors import ModelNotFoundError, TurnscopeError
from webui.base.keys import redact, words_of_error
from webui.base.lacking import explain_lack
from webui.base.paths import BUNDLED_APPS
from webui.base.plain import plain_text
from webui.base.records import Record

from .model_call import ModelCall
from .observation import Observation
from .steps import Step

_PACKAGE = Path(__file__).parents[1]
_STANDARD_LIBRARY = Path(traceback.__file__).parent


def own_traceback(error: BaseException) -> str:
    """The traceback from where the app's own code begins, in the error and in each cause."""
    whole = traceback.TracebackException.from_exception(error)
    link: traceback.TracebackException | None = whole
    while link:
        del link.stack[: _first_own_frame(link) or 0]
        # A framework that catches the app's error and raises it again chains one of its own to it.
        if link.__context__ and _first_own_frame(link.__context__) is None:
            link.__context__ = None
        link = link.__cause__ or link.__context__
    return "".join(whole.format())


def _first_own_frame(link: traceback.TracebackException) -> int | None:
    own = (at for at, frame in enumerate(link.stack) if not _is_framework(frame.filename))
    return next(own, None)


def _is_framework(filename: str) -> bool:
    """Whether the file is Turnscope's, google-adk's or Python's, which only lead to the app."""
    path = Path(filename)
    if path.is_relative_to(BUNDLED_APPS):
        return False
    is_python = path.is_relative_to(_STANDARD_LIBRARY) and "site-packages" not in path.parts
    return is_python or path.is_relative_to(_PACKAGE) or "/google/adk/" in path.as_posix()


class Failure(Record):
    """An exception, as it is stored."""

    error_type: str
    message: str
    remedy: str | None = None
    case: str | None = None
    """Which of the error's situations this is, where they have remedies of their own."""
    traceback: str | None = None
    """Left out of our own errors, whose message is the whole story."""
    partial_text: str | None = None
    """What the model had said before it failed."""
    configured_model: str | None = None
    """A model to offer, when the endpoint does not know the agent's."""

    @classmethod
    def from_exception(cls, error: BaseException) -> Self:
        """With no key in it."""
        name = type(error).__name__
        if isinstance(error, TurnscopeError):
            offer = error.configured_model if isinstance(error, ModelNotFoundError) else None
            return cls(
                error_type=name,
                message=plain_text(redact(error.message)),
                remedy=error.remedy,
                case=error.case,
                configured_model=offer,
            )
        trace = plain_text(redact(own_traceback(error)))
        if lack := explain_lack(error):
            message = plain_text(redact(lack.message))
            return cls(error_type=name, message=message, remedy=lack.remedy, traceback=trace)
        return cls(error_type=name, message=words_of_error(error), traceback=trace)


class SummaryDetails(Record):
    """What a summary replaces. Its text is in `actions.compaction`."""

    first_seq: int
    last_seq: int
    """The range is inclusive, and by sequence number, because clocks tie."""
    event_count: int
    trigger: Literal["window", "tokens", "context_full"] | None = None
    """None when ADK made the summary."""
    tokens_before: int
    tokens_after: int
    """Both are estimates from the length of the text."""
    shared: bool = True
    """False when the range holds parallel branches: then only the event's own branch reads it."""


class CacheWrites(Record):
    """The part of a prompt that the provider wrote to its cache. ADK's usage has no such field."""

    tokens: int
    for_an_hour: int = 0
    """How many of them are kept for an hour, which costs more."""


class EventDetails(Record):
    """Our additions to one event."""

    seq: int = 0
    """The place in the session's log, from 1. It is 0 until the event is stored."""
    hidden: bool | None = None
    """True for an event that ADK would not have: it is in the log but not in `session.events`."""
    parent_call_id: str | None = None
    """The `AgentTool` call that this hidden event happened inside."""
    model_call: ModelCall | None = None
    observations: list[Observation] | None = None
    """One for each function response, in the same order."""
    failure: Failure | None = None
    cut: Literal["length", "provider", "program", "stopped", "interrupted"] | None = None
    """Why the reply's text is not whole. For `provider`, a notice gives the reason.

    With `program`, a watched program stopped reading the stream.
    """
    cache_writes: CacheWrites | None = None
    summary: SummaryDetails | None = None
    step: Step | None = None
    needs_evidence: bool | None = None
    """True on the answer of an agent that is meant to use its tools, such as ReAct."""
    dismissed: tuple[str, ...] = Field(default=(), exclude=True)
    """The findings that the user dismissed for this answer. They are set on reading."""

    @property
    def is_broken_off(self) -> bool:
        """Whether a resumption goes on from this reply."""
        return self.cut in ("stopped", "interrupted")
