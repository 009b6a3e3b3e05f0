"""Version 1 kept some facts only in words. They are recovered here, as an entry is read."""

from .details import Failure
from .event import Event
from .notes import CompactionFailed, Entry, ToolFinished
from .observation import Injection, Observation

_HELD_BACK = "was not run: no result is recorded for these arguments, and live calls are off."
_CASES = {
    "AuthenticationError": ("OPENAI_API_KEY", "no_key"),
    "ModelNotFoundError": ("--model", "own_model"),
    "BadRequestError": ("ReActAgent", "no_tools"),
    "NoAnswerError": ("max_output_tokens", "token_limit"),
    "UnreadableReplyError": ("max_reasks", "asked_again"),
}
"""By error: a word that only one of its remedies held, and the case that it stood for."""


def upgrade(entry: Entry) -> Entry:
    """Changes nothing in an entry that has its facts as fields."""
    if isinstance(entry, Event):
        details = entry.turnscope
        for each in details.observations or ():
            if each.origin == "injected" and each.injection is None:
                each.injection = _injection(each)
        if details.failure:
            _name_case(details.failure)
    elif isinstance(entry, ToolFinished):
        upgrade(entry.response)
    elif isinstance(entry, CompactionFailed):
        _name_case(entry.failure)
    return entry


def _injection(observation: Observation) -> Injection:
    cause = observation.traceback or observation.text  # An error callback may replace the text.
    if _HELD_BACK in cause:
        return "held_back"
    if observation.traceback or observation.value is None:
        return "error" if "ConnectionError" in cause else "timeout"
    return "empty" if observation.outcome == "empty" else "text"


def _name_case(failure: Failure) -> None:
    if failure.case is None and failure.remedy and failure.error_type in _CASES:
        word, case = _CASES[failure.error_type]
        failure.case = case if word in failure.remedy else None
