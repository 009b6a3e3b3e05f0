"""What goes wrong in a watched program, each with a remedy that fits code which is not ours."""

import re

from webui.base import errors
from webui.base.errors import ModelError, TurnscopeError
from webui.base.text import clip
from webui.dialects.failures import CallFailure, explain
from webui.log import ModelCall, Notice


class NoCallSeenError(TurnscopeError):
    """The program made no model call that Turnscope could see."""


class ProgramFailedError(TurnscopeError):
    """The program ended with a status other than 0."""

    traceback: str | None = None
    """The last traceback in the program's output."""


class UnansweredCallError(TurnscopeError):
    """The model called a tool, and was never given the result."""


class UnfinishedReplyError(TurnscopeError):
    """The provider paused a reply, and was never asked for the rest."""


class UnreadReplyError(TurnscopeError):
    """A reply was stored, but holds nothing that Turnscope can read."""


_REMEDIES: dict[type[ModelError], str] = {
    errors.AuthenticationError: "Check that the program sends a key, and one for this address.",
    errors.RateLimitError: "Try again later. Space the calls out, or raise the client's retries.",
    errors.ModelNotFoundError: "Check the model's name in the program or its settings.",
    errors.EndpointError: "Check that the server is running, and the program's base URL, "
    "which usually ends in /v1.",
    errors.ProviderUnavailableError: "Try again later. For a slow model, raise the client's "
    "timeout. Do not take a part of a reply for the answer.",
    errors.ContextFullError: "Shorten or summarise the history that the program sends.",
    errors.BadRequestError: "Change what it names in the program, or choose another model.",
}
"""The usual ones name our runtime's settings, which a watched program does not read."""

_TEMPERATURE = "Leave temperature out of the request: this model takes only its own."
_TOKEN_LIMIT = "Raise the request's token limit (max_tokens), or remove it."
_CERTIFICATES = (
    "Give the program the server's authority or the client certificate that it lacks. Unless the "
    "program is in Python, Turnscope makes the connection: name the authority in SSL_CERT_FILE, or "
    "point the program at a local gateway that presents the client certificate."
)
_ABOUT_CERTIFICATES = re.compile(
    r"certificate[ _](verify|required)|(ssl|client|bad) certificate|handshake failure", re.I
)


def error_of(error: CallFailure | ModelError, call: ModelCall, *, has_key: bool) -> ModelError:
    """The error that a failed call amounts to. It names the model that was really sent."""
    if isinstance(error, CallFailure):
        url = "the demo provider" if call.scripted else str(call.base_url)
        error = explain(error, url=url, model=call.model, attempts=call.attempts, has_key=has_key)
    if _ABOUT_CERTIFICATES.search(error.message):
        error = errors.EndpointError(error.message, remedy=_CERTIFICATES, case="watched_tls")
    elif type(error) is errors.BadRequestError and "temperature" in error.message.lower():
        error.remedy, error.case = _TEMPERATURE, "watched_temperature"
    elif error.case == "token_limit":
        error.remedy, error.case = _TOKEN_LIMIT, "watched_token_limit"
    elif type(error) in _REMEDIES:
        error.remedy, error.case = _REMEDIES[type(error)], "watched"
    return error


def unfinished(state: str) -> TurnscopeError:
    """The error for a conversation whose last reply was `paused` or `unread`."""
    if state == "paused":
        return UnfinishedReplyError(
            "The provider paused its reply (pause_turn), and the program did not continue it.",
            remedy="Send the paused reply back as it is, until the stop reason is another.",
        )
    return UnreadReplyError(
        "Turnscope could not read this reply, so nothing is known of how the call went.",
        remedy="Its bytes are kept, and are in the session's JSON export.",
    )


def no_call_seen(likely_cause: str) -> NoCallSeenError:
    return NoCallSeenError(
        f"No call to a model was seen. {likely_cause}".strip(),
        remedy="Check that the program gets as far as one, and that it uses chat completions, "
        "Responses, Anthropic's Messages, Gemini's API or Ollama's. "
        "Unless it is in Python, it must take its address "
        "from OPENAI_BASE_URL, ANTHROPIC_BASE_URL or LLM_BASE_URL: export the real address there.",
    )


def program_failed(status: int, output: str, traceback: str | None) -> ProgramFailedError:
    said = clip((traceback or output).rpartition("\n")[2], 300)
    error = ProgramFailedError(
        f"The program ended with the status {status}."
        + (f" Its last line: {said}" if said else ""),
        remedy="Its own output says why.",
    )
    error.traceback = traceback
    return error


def answer_not_printed() -> Notice:
    message = "What the program printed lacks this answer, so its user may have read another."
    return Notice(code="answer_not_printed", message=message)


def answer_printed_blank() -> Notice:
    message = (
        "The program printed an empty answer, although the model gave one. "
        "Check how it parses a reply that has several lines."
    )
    return Notice(code="answer_printed_blank", message=message)


def result_not_seen(tools: list[str]) -> Notice:
    message = (
        f"The result of {', '.join(tools)} never went back to the model, so it was not checked. "
        "The program may have printed it as its answer."
    )
    return Notice(code="result_not_seen", message=message)


def unanswered(tools: list[str]) -> UnansweredCallError:
    return UnansweredCallError(
        f"The model called {', '.join(tools)}, and was never given the result.",
        remedy="Run each call and send its result back, even if it failed. "
        "Look for a limit on steps, or an exception that is swallowed.",
    )


def never_answered(tools: list[str]) -> Notice:
    return Notice(code="call_not_answered", message=str(unanswered(tools)))


def retried_unseen(error: ModelError, attempts: int) -> Notice:
    message = f"The program needed {attempts} attempts for this call. {error}"
    return Notice(code="retried_unseen", message=message)


def call_dropped() -> Notice:
    message = "The program dropped this call as soon as another had replied."
    return Notice(code="call_dropped", message=message)


def history_dropped(count: int) -> Notice:
    message = (
        f"The program has dropped or rewritten {count} of its earlier messages, with no summary. "
        "The model no longer reads them."
    )
    return Notice(code="history_dropped", message=message)


def real_tool_ran(tool: str) -> Notice:
    message = (
        f"The real tool ({tool}) still ran, with any side effects. "
        "Only the result that the model reads was replaced."
    )
    return Notice(code="real_tool_ran", message=message)


def departed(diff: str) -> Notice:
    lines = diff.split("\n", 2)[2]
    message = f"This request departs from the recording.\n--- recorded\n+++ now\n{lines}"
    return Notice(code="request_departed", message=message)


def replies_unused(count: int) -> Notice:
    message = f"The program ended with {count} of the recorded replies unused."
    return Notice(code="request_departed", message=message)


def question_not_found() -> TurnscopeError:
    return TurnscopeError(
        "The program did not send this message as it is, so the stored request cannot be edited.",
        remedy="Edit and re-run with the program.",
        case="question_not_found",
    )


def part_of_run() -> Notice:
    message = (
        "Only this conversation was asked again. The program's other steps did not run, "
        "so this may not be its final answer."
    )
    return Notice(code="part_of_run", message=message)


def recovered(count: int) -> Notice:
    message = (
        f"Turnscope was ended before it had read {count} of the program's calls. They were stored, "
        "and have been read now. Calls that were still under way are missing."
    )
    return Notice(code="recovered", message=message)


def websocket_unread() -> Notice:
    message = "The program opens a WebSocket. It is passed on, but no call in it is recorded."
    return Notice(code="websocket_unread", message=message)


def not_recorded(error: BaseException) -> Notice:
    message = (
        f"A call could not be recorded ({type(error).__name__}: {error}). "
        "The program was not disturbed, but this session is incomplete."
    )
    return Notice(code="not_recorded", message=message)
