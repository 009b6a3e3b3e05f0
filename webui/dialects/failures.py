"""Reads what a provider says when it fails, and tells what will pass from what will not."""

import json
import re
import time
from collections.abc import Mapping
from email.utils import mktime_tz, parsedate_tz
from typing import Any, Literal

from webui.base import errors
from webui.base.keys import redact
from webui.base.limits import MAX_REPLY_BYTES
from webui.base.plain import plain_text

Cause = Literal["rate_limit", "server_error", "timeout", "connection", "broken_stream"]

_LONGEST_QUOTE = 2000
"""A provider's own message fits in this many characters, and an error page does not."""
_SEARCHED = 10 * _LONGEST_QUOTE
"""An error may repeat the whole request, and a search of that holds up every thread."""

_MALFORMED_CALL_RETRIES = 3
"""A garbled call gets few retries, because a new sample often mends it and waiting does not."""

NO_CHOICES = "the reply held no choices"
NEEDS_RESPONSES = (
    r"(use|supported in) (the )?(/?v1/responses|responses (api|endpoint))"
    r"|not (accessible|supported) (via|in) the /?(v1/)?chat/completions"
)
"""How a provider refuses a chat completion that it would take through the Responses API."""


class CallFailure(Exception):
    """One attempt failed. It never leaves the model: it is retried, adapted to or explained."""

    def __init__(
        self,
        words: str,
        *,
        status: int | None = None,
        cause: Cause | None = None,
        error_type: type[errors.ModelError] = errors.ProviderUnavailableError,
        parameter: str | None = None,
        wait: float | None = None,
    ) -> None:
        self.words = plain_text(redact(words)).strip()[:_LONGEST_QUOTE]
        super().__init__(self.words)
        self.status = status
        self.cause = cause
        """The cause is None when trying again will not help."""
        self.error_type = error_type
        self.parameter = parameter
        self.wait = wait
        """The seconds that the provider asked us to wait."""
        self.remedy: str | None = None
        """This advice replaces the usual remedy for the error's type."""
        self.most_retries: int | None = None
        self.injected = False


def silence(timeout: float) -> CallFailure:
    return CallFailure(f"nothing came for {timeout:g} seconds", cause="timeout")


def too_long() -> CallFailure:
    failure = CallFailure(f"the reply is longer than {MAX_REPLY_BYTES // 2**20} MB")
    failure.remedy = "Check that the address is a model's, or set max_output_tokens."
    return failure


def malformed_call(words: str, status: int | None = None) -> CallFailure:
    """The provider could not parse the tool call that its model wrote."""
    failure = CallFailure(words, status=status, cause="server_error")
    if status == 400:
        failure.error_type = errors.BadRequestError
    failure.most_retries = _MALFORMED_CALL_RETRIES
    failure.remedy = (
        "The model garbles its tool calls. Simplify the tools, or choose another model."
    )
    return failure


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


_CONTEXT_FULL = _any_of(
    r"context[_ ](length|window|size)",
    r"exceeded model token limit",
    r"range of input length",
    r"input token count.{0,40}exceeds",
    r"(prompt|input)( length)? (is )?too long",
    r"prompt exceeds max length",
    r'"code": ?"?1261\b',  # GLM
    r"maximum (prompt|allowed input) length",
    r"prompt token count of.{0,20}exceeds",
    r"(prompt ?|输入|上下文)(内容|长度)?(超长|过长|超过|超出)",
    r"reduce the length of the messages",
    r"must be less than max_seq_len",  # SiliconFlow
)
_OUTPUT_CAP = _any_of(r"max_(completion_)?tokens\W* is too large")
_LARGER_THAN_THE_LIMIT = _any_of(r"request too large")
_THROTTLE = _any_of(r"#token-limit", r"PerMinute")
_DAILY = _any_of(r"PerDay", r"per[ -]day", r"today's quota", r"request limit exceeded")
_NO_CREDIT = _any_of(
    r"insufficient[_ ](quota|balance|credits)",
    r"exceeded[_ ](your[_ ])?current[_ ]quota",
    r"credit balance",
    r"arrearage",
    r"余额不足",
)
_BAD_KEY = _any_of(
    r"(invalid|incorrect|valid)[_ ]api[_ ]key",
    r"api[_ ]key[_ ](not[_ ]valid|invalid|expired)",
    r"authentication_error",
)
_NO_SUCH_MODEL = _any_of(
    r"model_not_found",
    r"\bmodel(s/|\b).{0,120}(not found|not exist|no longer (available|supported))",
    r"\bmodel\b.{0,120}has been (decommissioned|deprecated|retired|discontinued)",
    r"supported (api )?model names are",  # DeepSeek
    r"has no provider supported",  # ModelScope
    r"modelCode\W",  # GLM
    r"(unknown|invalid|no such|not found the|not a valid) model",
    r"no endpoints found for",
    r'"model: ',
    r"模型不存在",
)
_FILTERED = _any_of(
    r"content_filter",
    r"data_?inspection_?failed",
    r"content exists risk",
    r"policy_violation",
    r"不安全或敏感内容",
)
_MALFORMED_CALL = _any_of(
    r"tool_use_failed", r"error parsing tool call", r"failed to parse tool call"
)
_INVALID = _any_of(r"invalid_(request|prompt|image|base64)")
_RATE_LIMIT = _any_of(r"rate[_ ]limit", r"too many requests")
_WEB_PAGE = re.compile(r"\s*<(!doctype|html|head|body|\?xml)", re.IGNORECASE)


def read_failure(
    text: str, status: int | None = None, headers: Mapping[str, str] | None = None
) -> CallFailure:
    """The failure in an error's body. With no status, the body came inside a 200."""
    fields = _error_fields(text)
    if status is None and re.fullmatch(r"[45]\d\d", str(fields.get("code")), re.ASCII):
        status = int(fields["code"])
    # The body is searched whole, because each provider keeps its code under another key.
    evidence = f"{str(fields.get('message', ''))[:_SEARCHED]} {text[:_SEARCHED]}"
    if _MALFORMED_CALL.search(evidence):
        return malformed_call(_words(text, fields), status)
    wait = _wait_in_headers(headers or {})
    wait = _wait_in_words(evidence) if wait is None else wait
    error_type, cause = _classify(status, evidence, bool(_WEB_PAGE.match(text)), wait is not None)
    parameter = fields.get("param")
    return CallFailure(
        _words(text, fields),
        status=status,
        cause=cause,
        error_type=error_type,
        parameter=parameter if isinstance(parameter, str) else None,
        wait=wait,
    )


def _classify(
    status: int | None, text: str, is_page: bool, has_wait: bool
) -> tuple[type[errors.ModelError], Cause | None]:
    server_fault = status is not None and (status >= 500 or status in (408, 409))
    if is_page and not server_fault and status not in (413, 429):
        return errors.EndpointError, None
    if _CONTEXT_FULL.search(text) and status != 429 and not _OUTPUT_CAP.search(text):
        return errors.ContextFullError, None
    if status == 413 or _LARGER_THAN_THE_LIMIT.search(text):
        return errors.ContextFullError, None
    if _DAILY.search(text):
        return errors.QuotaError, None
    if _THROTTLE.search(text) or (status == 402 and has_wait):
        return errors.RateLimitError, "rate_limit"
    if status == 402 or (_NO_CREDIT.search(text) and not _WAIT.search(text)):
        return errors.QuotaError, None
    if status == 429 or (status is None and _RATE_LIMIT.search(text)):
        return errors.RateLimitError, "rate_limit"
    if status == 401 or _BAD_KEY.search(text):
        return errors.AuthenticationError, None
    if _NO_SUCH_MODEL.search(text):
        return errors.ModelNotFoundError, None
    if _FILTERED.search(text):
        return errors.NoAnswerError, None
    if status == 403:
        return errors.AuthenticationError, None
    if status is not None and (status < 400 or status in (404, 405, 407, 501)):
        return errors.EndpointError, None
    if server_fault or (status is None and not _INVALID.search(text)):
        return errors.ProviderUnavailableError, "server_error"
    return errors.BadRequestError, None


def _error_fields(text: str) -> dict[str, Any]:
    try:
        body = json.loads(text)
    except (ValueError, RecursionError):
        return {}
    for key in ("error", "errors", "detail", None):
        body = body[0] if isinstance(body, list) and body else body
        if isinstance(body, dict) and body.get(key):
            body = body[key]
    if isinstance(body, str):
        return {"message": body}
    return body if isinstance(body, dict) else {}


def _words(text: str, fields: dict[str, Any]) -> str:
    if _WEB_PAGE.match(text):
        title = re.search(r"<title[^<>]*>([^<]*)", text, re.IGNORECASE)
        return f"a web page titled {title[1].strip()!r}" if title else "a web page"
    message = fields.get("message")
    if not (isinstance(message, str) and message):
        return text.strip() or "(no message)"
    # OpenRouter says only "Provider returned error", and keeps the rest here.
    upstream = fields.get("metadata")
    raw = upstream.get("raw") if isinstance(upstream, dict) else None
    return f"{message}: {raw}" if raw else message


_NUMBER = r"\d{1,9}(?:\.\d{1,12})?"
_AMOUNT = rf"({_NUMBER}) ?(ms|millisecond|h|m|s|秒)"
_WAIT = re.compile(
    rf"(?:(?:again|retry) (?:in|after) |retryDelay\W{{1,6}}|请在? ?)((?:{_AMOUNT}){{1,3}})",
    re.IGNORECASE,
)
_SECONDS = {"ms": 0.001, "millisecond": 0.001, "s": 1, "秒": 1, "m": 60, "h": 3600}


def _wait_in_words(text: str) -> float | None:
    if found := _WAIT.search(text):
        amounts = re.findall(_AMOUNT, found[1].lower())
        return sum(float(number) * _SECONDS[unit] for number, unit in amounts)
    return None


def _wait_in_headers(headers: Mapping[str, str]) -> float | None:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        if re.fullmatch(_NUMBER, headers.get(name, "")):
            return float(headers[name]) * unit
    date = parsedate_tz(headers.get("retry-after", ""))
    return max(0, mktime_tz(date) - time.time()) if date else None


_EXPLANATIONS: dict[type[errors.ModelError], tuple[str, str]] = {
    errors.AuthenticationError: (
        "The key was refused by {url}",
        "Check that the key, usually in LLM_API_KEY, is for this address and may use {model}.",
    ),
    errors.QuotaError: (
        "No allowance is left at {url}",
        "Add credit, wait for the daily allowance, or choose another model.",
    ),
    errors.RateLimitError: (
        "The rate limit was reached at {url}",
        "Try again later. Set LLM_RPM to your plan's requests a minute, or raise LLM_MAX_RETRIES.",
    ),
    errors.ModelNotFoundError: (
        "The model {model} is unknown at {url}",
        "Check the name; `turnscope doctor` lists the models there.",
    ),
    errors.EndpointError: (
        "No model answers at {url}",
        "Check that the server is running, and LLM_BASE_URL, which usually ends in /v1.",
    ),
    errors.ProviderUnavailableError: (
        "No whole reply came from {url}",
        "Try again later. For a slow model, raise LLM_TIMEOUT.",
    ),
    errors.ContextFullError: (
        "The prompt is too long for {model}",
        "Start a new session, or give the app an EventsCompactionConfig with a token_threshold.",
    ),
    errors.NoAnswerError: (
        "The provider's content filter refused the request",
        "Reword the message, or choose another model.",
    ),
    errors.BadRequestError: (
        "The request was refused by {url}",
        "Change what it names, in the agent or the settings, or choose another model.",
    ),
}


_NO_TOOLS = _any_of(
    r"not support(ed)? (tool|function)",
    r"(tool|function)(s| calls| calling)\W? (is |are )?not (supported|enabled)",
    r"tool (use|choice)",
)


def explain(
    failure: CallFailure, *, url: str, model: str, attempts: int = 1, has_key: bool = True
) -> errors.ModelError:
    """The error that ends a call: what happened, the provider's words, and what to do."""
    what, remedy = (text.format(url=url, model=model) for text in _EXPLANATIONS[failure.error_type])
    case = None
    if failure.error_type is errors.AuthenticationError and not has_key:
        case = "no_key"
        what = f"No key is set for {url}, which needs one"
        remedy = "Set LLM_API_KEY. A key such as OPENAI_API_KEY goes only to its own provider."
    elif re.search(NEEDS_RESPONSES, failure.words, re.IGNORECASE):
        remedy = (
            "Use the Responses API (LLM_DIALECT=responses) at an address that has it, "
            "or choose another model."
        )
    elif _NO_TOOLS.search(failure.words):
        case = "no_tools"
        remedy = "Choose a model with tool calls, or use ReActAgent, which needs none."
    notes = [
        f"HTTP {failure.status}" if failure.status else "",
        f"after {attempts} attempts" if attempts > 1 else "",
        f"asked to wait {failure.wait:.0f} s" if failure.cause and (failure.wait or 0) >= 1 else "",
    ]
    if any(notes):
        what += f" ({', '.join(filter(None, notes))})"
    stop = "" if failure.words.endswith((".", "!", "?", "。")) else "."
    return failure.error_type(
        f"{what}: {failure.words}{stop}",
        remedy=failure.remedy or remedy,
        status=failure.status,
        case=case,
    )
