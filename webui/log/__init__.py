"""What a session's log holds: ADK's events, and our notes."""

from .details import EventDetails, Failure, SummaryDetails
from .event import Event
from .event_actions import EventActions, EventCompaction, ToolConfirmation
from .history import live_events
from .model_call import CacheDecision, ModelCall
from .notes import (
    CompactionFailed,
    Entry,
    InitialState,
    Note,
    Notice,
    Paced,
    ParameterAdapted,
    Retry,
    ToolFinished,
    TurnEnded,
    TurnOutcome,
    TurnStarted,
)
from .observation import TOOL_EMPTY, TOOL_ERROR, Observation, Outcome
from .pending import PendingCall, PendingCalls
from .request_input import RequestInput

__all__ = [
    "TOOL_EMPTY",
    "TOOL_ERROR",
    "CacheDecision",
    "CompactionFailed",
    "Entry",
    "Event",
    "EventActions",
    "EventCompaction",
    "EventDetails",
    "Failure",
    "InitialState",
    "ModelCall",
    "Note",
    "Notice",
    "Observation",
    "Outcome",
    "Paced",
    "ParameterAdapted",
    "PendingCall",
    "PendingCalls",
    "RequestInput",
    "Retry",
    "SummaryDetails",
    "ToolConfirmation",
    "ToolFinished",
    "TurnEnded",
    "TurnOutcome",
    "TurnStarted",
    "live_events",
]
