"""The tools that a provider runs itself, such as search, code and hosted MCP servers."""

from dataclasses import dataclass, field
from typing import Any

from webui.base.plain import plain, plain_text

from .json_values import Json, as_text
from .request import lines

_SEARCH = "web_search"
_SOURCE_FIELDS = ("title", "filename", "url", "uri", "link", "date", "page_age")
_EXCERPT_FIELDS = ("cited_text", "snippet", "content", "text")


@dataclass(slots=True)
class ProviderCall:
    id: str
    name: str
    """Blank when only the result is here, because the call was in an earlier reply."""
    args: Json = field(default_factory=dict)
    result: str | None = None
    """None when this reply does not hold it."""
    is_error: bool = False
    """Whether the provider declares that the call failed."""
    is_partial: bool = False
    """Whether the model read more than `result` shows. A blank result is then not an empty one."""
    from_agent: bool = False
    """Whether the result is another model's words."""


class ProviderCalls:
    """Collects one reply's provider calls, their results, and the sources that it cites."""

    def __init__(self) -> None:
        self.size = 0
        """About how many characters have come."""
        self._calls: dict[str, ProviderCall] = {}
        self._citations: dict[str, None] = {}

    def __bool__(self) -> bool:
        return bool(self._calls or self._citations)

    def begin(self, call_id: Any, name: Any, args: Json) -> ProviderCall:
        """Adds a call, or updates the one that has this id."""
        call = self._call(call_id)
        call.name, call.args = plain_text(as_text(name)), plain(args)
        return call

    def finish(
        self, call_id: Any, result: str, *, is_error: bool = False, is_partial: bool = False
    ) -> ProviderCall:
        call = self._call(call_id)
        call.result, call.is_error = plain_text(result), is_error
        call.is_partial = is_partial and not is_error
        self.size += len(result)
        return call

    def cite(self, source: str) -> None:
        """Adds a source that the answer cites, which may be all that is shown of a search."""
        if source and source not in self._citations:
            self._citations[source] = None
            self.size += len(source)

    def finished(self) -> list[ProviderCall]:
        """The calls in order. Citations join the last search, or stand for an unreported one."""
        if self._citations:
            sound = (each for each in reversed(self._calls.values()) if not each.is_error)
            search = next((each for each in sound if each.is_partial and _is_search(each)), None)
            search = search or self.begin(_SEARCH, _SEARCH, {})
            self.finish(search.id, lines([search.result, *self._citations]), is_partial=True)
            self._citations = {}
        return list(self._calls.values())

    def _call(self, call_id: Any) -> ProviderCall:
        name = plain_text(as_text(call_id)) or f"provider_call_{len(self._calls)}"
        self.size += 1
        return self._calls.setdefault(name, ProviderCall(name, ""))


def source_text(source: Any) -> str:
    """What a provider shows of one source: its title, its address and any excerpt."""
    if not isinstance(source, dict):
        return as_text(source)
    return lines(source.get(name) for name in _SOURCE_FIELDS + _EXCERPT_FIELDS)


def _is_search(call: ProviderCall) -> bool:
    return not call.name or "search" in call.name
