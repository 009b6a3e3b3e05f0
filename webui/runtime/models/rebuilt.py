"""The request to record for a model that sends none of ours, such as a custom `BaseLlm`."""

from collections import OrderedDict
from dataclasses import dataclass, field
from itertools import compress, count
from operator import is_not

from webui.dialects import Json

from ..types import Content
from .llm_request import LlmRequest
from .wire import content_messages, request_body

_HISTORIES_KEPT = 64
"""This is more agents than run at once. A history that is dropped is only converted again."""


@dataclass(slots=True)
class _History:
    contents: list[Content] = field(default_factory=list)
    messages: list[Json] = field(default_factory=list)
    ends: list[int] = field(default_factory=lambda: [0])
    """`ends[n]` is how many messages the first `n` contents came to."""

    def become(self, contents: list[Content], *, with_tools: bool) -> None:
        differing = compress(count(), map(is_not, self.contents, contents))
        shared = next(differing, min(len(self.contents), len(contents)))
        del self.messages[self.ends[shared] :], self.ends[shared + 1 :]
        for content in contents[shared:]:
            self.messages += content_messages(content, with_tools=with_tools)
            self.ends.append(len(self.messages))
        self.contents = list(contents)


_histories: OrderedDict[tuple[str, bool], _History] = OrderedDict()


def rebuilt_body(request: LlmRequest) -> Json:
    """Gives what `request_body` does, but converts only what is new since the last request."""
    if request.cache_key is None:
        return request_body(request)
    body = request_body(request.model_copy(update={"contents": []}))
    key = (request.cache_key, "tools" in body)
    history = _histories.pop(key, None) or _History()
    history.become(request.contents, with_tools="tools" in body)
    body["messages"] += history.messages
    _histories[key] = history
    if len(_histories) > _HISTORIES_KEPT:
        _histories.popitem(last=False)
    return body
