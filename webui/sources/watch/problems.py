"""What goes wrong in a watched program, each with a remedy that fits code which is not ours."""

import re

from webui.base import errors
from webui.base.errors import ModelError, TurnscopeError
from webui.dialects.failures import CallFailure, explain
from webui.log import Notice

from .exchange import Exchange


class NoCallSeenError(TurnscopeError):
    """The program made no model call that passed through the proxy."""


class ProgramFailedError(TurnscopeError):
    """The program ended with a status other than 0."""


class UnansweredCallError(TurnscopeError):
    """The model called a tool, and was never given the result."""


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
    "Turnscope makes this connection. Of a client certificate or SSL context built in code, it "
    "takes over only a Python program's files, if they need no password. Name your own authority "
    "in SSL_CERT_FILE, or point the program at a local gateway that presents the certificate."
)
_ABOUT_CERTIFICATES = re.compile(
    r"certificate[ _](verify|required)|(ssl|client|bad) certificate|handshake failure", re.I
)


def error_of(exchange: Exchange, attempts: int) -> ModelError:
    error = exchange.failure
    assert error
    if isinstance(error, CallFailure):
        url = "the demo provider" if exchange.call.scripted else str(exchange.call.base_url)
        model = str(exchange.body.get("model"))
        error = explain(error, url=url, model=model, attempts=attempts, has_key=exchange.has_key)
    if _ABOUT_CERTIFICATES.search(error.message):
        error = errors.EndpointError(error.message, remedy=_CERTIFICATES, case="watched_tls")
    elif type(error) is errors.BadRequestError and "temperature" in error.message.lower():
        error.remedy, error.case = _TEMPERATURE, "watched_temperature"
    elif error.case == "token_limit":
        error.remedy, error.case = _TOKEN_LIMIT, "watched_token_limit"
    elif type(error) in _REMEDIES:
        error.remedy, error.case = _REMEDIES[type(error)], "watched"
    return error


def hung_up() -> CallFailure:
    return CallFailure("the program hung up first, as it does at its time limit", cause="timeout")


def no_call_seen() -> NoCallSeenError:
    return NoCallSeenError(
        "No call to a model was seen.",
        remedy="Check that the program gets as far as one, and that it uses chat completions, "
        "Responses or Anthropic's Messages. Unless it is in Python, it must take its address "
        "from OPENAI_BASE_URL, ANTHROPIC_BASE_URL or LLM_BASE_URL: export the real address there.",
    )


def program_failed(status: int, said: str) -> ProgramFailedError:
    return ProgramFailedError(
        f"The program ended with the status {status}."
        + (f" Its last line: {said}" if said else ""),
        remedy="Its own output says why.",
    )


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


def websocket_unread() -> Notice:
    message = "The program opens a WebSocket. It is passed on, but no call in it is recorded."
    return Notice(code="websocket_unread", message=message)


def not_recorded(error: BaseException) -> Notice:
    message = (
        f"A call could not be recorded ({type(error).__name__}: {error}). "
        "The program was not disturbed, but this session is incomplete."
    )
    return Notice(code="not_recorded", message=message)
