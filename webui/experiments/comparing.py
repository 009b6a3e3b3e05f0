"""The forms in which a request is compared with a recorded one."""

import hashlib
import json

from webui.base.keys import redact
from webui.dialects import dialect_of
from webui.insights.requests import Request, read_messages, read_tools

_CONTENT = {"messages", "input", "contents", "system", "instructions", "systemInstruction", "tools"}
_OF_ONE_RUN = {"user", "metadata", "prompt_cache_key", "safety_identifier", "session_id"}
"""Libraries fill these with ids of their own, and the model reads none of them."""


def comparable(request: Request) -> Request:
    """What the model reads of a request, without ids, cache markers and settings."""
    messages = [{"role": each.role, "content": each.text} for each in read_messages(request)]
    return {"tools": read_tools(request), "messages": messages}


def comparable_whole(request: Request) -> Request:
    """What the model reads, with its pictures and with every setting that may change the reply."""
    form = comparable(request)
    messages = dialect_of(request).read_request(request).messages
    if media := [repr(each) for message in messages for each in message.media]:
        form["attached files"] = [hashlib.sha256(each.encode()).hexdigest()[:16] for each in media]
    if not form["messages"] or request.get("route") == "embeddings":
        form |= {name: request[name] for name in ("input", "contents") if name in request}
    for name in sorted(request.keys() - _CONTENT):
        form[f"setting {name}"] = json.loads(json.dumps(request[name], sort_keys=True))
    return form


def with_route(body: Request, url: str) -> Request:
    """The body as it is compared, with the end of its address, where Gemini names the model."""
    kept = {name: value for name, value in body.items() if name not in _OF_ONE_RUN}
    return {"route": url.rstrip("/").rpartition("/")[2]} | kept


def sharing_with(recorded: Request, request: Request) -> Request:
    """The request, made of the recorded one's own messages wherever they are equal."""

    def shared(ours: object, theirs: object) -> object:
        if isinstance(ours, list) and isinstance(theirs, list):
            return [*map(shared, ours, theirs), *ours[len(theirs) :]]
        return theirs if ours == theirs else ours

    return {name: shared(value, recorded.get(name)) for name, value in request.items()}


def without_keys(request: Request) -> Request:
    """A recording holds no keys, so a request is compared with it without them."""
    text = json.dumps(request, ensure_ascii=False, default=str)
    return request if (hidden := redact(text)) is text else json.loads(hidden)
