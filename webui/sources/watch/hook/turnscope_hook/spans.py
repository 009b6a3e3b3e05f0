"""Tells within which OpenTelemetry spans a request is made.

It only looks at the spans of an SDK that the program has set up itself. It adds no provider,
processor or header, so the program's own tracing works as it did.
"""

from __future__ import annotations

import functools
import sys
import weakref
from typing import Any

_NAMING = ("gen_ai.agent.name", "agent.name", "traceloop.entity.name")
_KINDS = ("openinference.span.kind", "gen_ai.operation.name", "traceloop.span.kind")
_MOST_ANCESTORS = 32
_MOST_OPEN = 200
"""With more open spans than this, none is searched for. They have leaked, or run side by side."""

_open: Any = weakref.WeakValueDictionary()
"""The spans that have begun and not ended, by their ids. A span knows only its parent's id."""


def enclosing() -> dict[str, Any] | None:
    """The trace of the request that is being made, and its spans from the innermost outwards."""
    if not _open:
        return None
    current = sys.modules["opentelemetry.trace"].get_current_span()
    span = _only_leaf(_open.get(current.get_span_context().span_id))
    if span is None:
        return None
    trace = format(span.context.trace_id, "032x")
    spans: list[dict[str, str]] = []
    while span is not None and len(spans) < _MOST_ANCESTORS:
        attributes = span.attributes or {}
        kind, name = (
            next(filter(None, map(attributes.get, each)), "") for each in (_KINDS, _NAMING)
        )
        spans.append({"name": str(span.name), "kind": str(kind), "agent": str(name)})
        span = _parent_of(span)
    return {"trace": trace, "spans": spans}


def _only_leaf(current: Any) -> Any:
    """Some libraries never make a span current. Then the one with no open child is meant."""
    if current is not None or len(_open) > _MOST_OPEN:
        return current
    spans = [span for ref in _open.valuerefs() if (span := ref()) is not None]
    parents = {span.parent.span_id for span in spans if span.parent}
    leaves = [span for span in spans if span.context.span_id not in parents]
    return leaves[0] if len(leaves) == 1 else None


def _parent_of(span: Any) -> Any:
    return _open.get(span.parent.span_id) if span.parent else None


def _patch_sdk(module: Any) -> None:
    start, end = module.Span.start, module.Span.end

    @functools.wraps(start)
    def noting_start(self: Any, *args: Any, **options: Any) -> Any:
        _open[self.context.span_id] = self
        return start(self, *args, **options)

    @functools.wraps(end)
    def noting_end(self: Any, *args: Any, **options: Any) -> Any:
        _open.pop(self.context.span_id, None)
        return end(self, *args, **options)

    module.Span.start, module.Span.end = noting_start, noting_end


PATCHES = {"opentelemetry.sdk.trace": _patch_sdk}
