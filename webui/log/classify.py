"""The facts in a tool's result: a failure that it declares, or that it holds nothing.

Only these are stored, and only these put a marker into what a model reads. What a result's wording
suggests is a guess, which `webui.insights.flags` makes on reading.
"""

from collections.abc import Mapping
from typing import Any

from .envelope import Envelope, is_fine, number, plain_word
from .observation import EMPTY_REASONS, TOOL_EMPTY, TOOL_ERROR, Outcome, Reason


def classify(value: Any, args: Mapping[str, Any], *, acts: bool | None = None) -> Outcome:
    """The outcome of a tool that was called with `args` and returned the plain data `value`.

    A tool that is annotated as one that `acts` has nothing to bring back, so its blank is `ok`.
    """
    reason = declared(Envelope(value, args))
    return "ok" if acts and reason == "blank" else outcome_of(reason)


def reason_for(outcome: Outcome | None, value: Any, args: Mapping[str, Any]) -> Reason | None:
    """Why a result has this outcome: what it declares, or else that the tool decided so."""
    if outcome is None:
        return None
    reason = declared(Envelope(value, args))
    return reason if outcome_of(reason) == outcome else "own_rule"


def has_own_words(value: Any, args: Mapping[str, Any]) -> bool:
    """Whether an empty result says anything, such as a hint, beyond a status and its arguments."""
    result = Envelope(value, args)
    return result.has_content or bool(result.messages)


def outcome_of(reason: Reason | None) -> Outcome:
    return "ok" if reason is None else "empty" if reason in EMPTY_REASONS else "error"


def declared(result: Envelope) -> Reason | None:
    """Returns what the result itself declares, or None if it is neither a failure nor empty."""
    roles = result.roles
    texts = [text.lstrip() for text in result.texts[:1]]
    if any(text.startswith(TOOL_ERROR) for text in texts):
        return "error_label"
    # Beside `success: true`, an error field may describe the record that was fetched.
    has_error = has_error_field(result) or (any(roles["errors"]) and not result.has_content)
    if has_error and not any(roles["succeeded"]):
        return "error_field"
    says_error = "error" in map(plain_word, roles["status"]) and len(result.data) <= 1
    if any(roles["is_error"]) or False in roles["succeeded"] or says_error:
        return "failed_status"
    if any(map(number, roles["exit_code"])):
        return "error_code"
    if any(text.startswith(TOOL_EMPTY) for text in texts):
        return "says_nothing"
    if result.has_content or not result.blanks:
        return None
    if not any(roles.values()) and result.blanks.keys() <= {"", "result"}:
        return "blank"
    return "bare_envelope" if _reports_nothing(result) else None


def has_error_field(result: Envelope) -> bool:
    return any(each and not is_fine(each) for each in result.roles["error"])


def _reports_nothing(result: Envelope) -> bool:
    """Whether the envelope tells of nothing more, as "sent" or a command's exit code would."""
    roles = result.roles
    codes = [*roles["status"], *roles["code"], *roles["http_code"], *roles["error_code"]]
    is_plain = all(not each or is_fine(each) or number(each) == 200 for each in codes)
    tells_more = roles["done"] or roles["exit_code"] or any(roles["failed"])
    return is_plain and not tells_more and all(map(is_fine, result.messages))
