"""Describes a call to a provider that asks no model for a reply, such as one for embeddings."""

from http import HTTPStatus

from webui.base.errors import ModelError
from webui.base.plain import plain_text
from webui.dialects.failures import read_failure
from webui.log import ModelCall
from webui.log.notes import ApiCall

from . import problems
from .calls import Call

_QUOTED_BYTES = 2**16


def describe_api_call(call: Call) -> tuple[ApiCall, ModelError | None]:
    """The call's row, and the error that it amounts to unless the program repeats it."""
    assert call.ended
    model = plain_text(str(call.body.get("model") or ""))[:200]
    note = ApiCall(
        timestamp=call.ended,
        method=call.request.method,
        url=call.url,
        model=model or None,
        status=call.status or None,
        duration=call.ended - call.began,
        origin=call.record.origin,
        exchange=call.id,
    )
    failure = call.refusal or (call.broken if not (call.is_abandoned and call.status) else None)
    if call.status >= HTTPStatus.BAD_REQUEST and not call.refusal:
        text = (call.content or b"")[:_QUOTED_BYTES].decode(errors="replace")
        failure = read_failure(text, call.status, call.headers)
    if failure is None or (_is_probe(note) and not call.refusal):
        return note, None
    record = ModelCall(model=model or "unknown", base_url=call.url)
    error = problems.error_of(failure, record, has_key=call.has_key)
    note.problem = error.message
    return note, error


def _is_probe(note: ApiCall) -> bool:
    """Libraries try routes that a server may lack, such as its list of models or token counts."""
    if note.method == "GET":
        return HTTPStatus.BAD_REQUEST <= (note.status or 0) <= HTTPStatus.METHOD_NOT_ALLOWED
    is_optional = not note.model or note.url.endswith(("count_tokens", "countTokens"))
    return is_optional and note.status in (HTTPStatus.NOT_FOUND, HTTPStatus.METHOD_NOT_ALLOWED)
