"""The spans of one trace as a tree, with each model call and tool call in it once."""

import hashlib
from collections import defaultdict

from pydantic_core import from_json

from webui.dialects import Message
from webui.dialects.json_values import Json, as_text

from .spans import Span

_DEEPEST = 100
"""A span below this depth becomes its parent's sibling, so that walking up stays cheap."""


class Trace:
    def __init__(self, id: str, bodies: list[bytes]) -> None:
        """`bodies` are the stored records: spans and log records, in any order."""
        self.id = id
        records: list[Json] = [from_json(body) for body in bodies]
        logs: dict[str, list[Json]] = defaultdict(list)
        for record in records:
            if "span" in record:
                logs[record["span"]].append(record)
        self.service = as_text(records[0]["resource"].get("service.name"))
        spans = sorted((each for each in records if "id" in each), key=_in_order)
        self.roots, self.lacks_spans, self.has_root = _tree(spans, logs)
        self.spans = [span for root in self.roots for span in root.walk()]
        _merge_repeats(self.spans)
        self.models = [each for each in self.spans if each.kind == "model"]
        self.began = min((each.start for each in self.spans), default=0)
        self.ended = max((each.end for each in self.spans), default=0)
        outer = [e for e in self.spans if not any(up.kind == "tool" for up in e.ancestors())]
        self.conversation_id = next(filter(None, (each.conversation_id for each in outer)), "")
        """A sub-agent may have a conversation of its own, so the outermost id counts."""
        self._outer_models = sorted((e for e in outer if e.kind == "model"), key=lambda e: e.start)
        self.follows = _exchange_key(self._outer_models[0].prompt) if self._outer_models else None
        """The `ending` of the trace that this one goes on from, if its prompt holds a reply."""
        self.may_grow = self._may_grow()

    @property
    def is_of_agent(self) -> bool:
        return any(each.kind != "other" for each in self.spans)

    @property
    def is_only_set_up(self) -> bool:
        """Whether it merely says that an agent was made, which leaves nothing unread."""
        return {each.text("gen_ai.operation.name") for each in self.spans} == {"create_agent"}

    def _may_grow(self) -> bool:
        """Whether more is likely to come: a span, a log record, or the next call of a loop."""
        if self.lacks_spans or not self.models:
            return True
        last = self._outer_models[-1:]
        ends_in_call = any(each.parent is None and each.reply and each.reply.calls for each in last)
        return ends_in_call or not all(e.prompt and (e.reply or e.failure) for e in self.models)

    @property
    def ending(self) -> str | None:
        """Stands for the last reply, so that a trace whose prompt repeats it can be found."""
        last = self._outer_models[-1] if self._outer_models else None
        return _exchange_key([*last.prompt, last.reply]) if last and last.reply else None

    @property
    def continues_turn(self) -> bool:
        """Whether it begins with tools' results, as when each model call is a trace of its own."""
        prompt = self._outer_models[0].prompt if self._outer_models else []
        return bool(prompt) and prompt[-1].role == "tool"


def _in_order(record: Json) -> tuple[int, int]:
    return record["start"], record["end"]


def _tree(records: list[Json], logs: dict[str, list[Json]]) -> tuple[list[Span], bool, bool]:
    """Returns the topmost spans, whether any span's parent is missing, and whether a root came."""
    spans = {each["id"]: Span.of(each, logs.get(each["id"], [])) for each in records}
    below: dict[str | None, list[Span]] = defaultdict(list)
    roots, orphans = list[Span](), list[Span]()
    for record in records:
        span, parent = spans[record["id"]], record["parent"]
        if parent in spans:
            below[parent].append(span)
        else:
            (orphans if parent and not record["has_remote_parent"] else roots).append(span)
    placed: set[Span] = set()

    def place(top: Span) -> None:
        waiting = [(top, 0)]
        placed.add(top)
        while waiting:
            span, depth = waiting.pop()
            parent = span.parent if span.parent and depth > _DEEPEST else span
            for child in (each for each in below[span.id] if each not in placed):
                placed.add(child)
                child.parent = parent
                parent.children.append(child)
                waiting.append((child, depth + 1))

    for span in [*roots, *orphans]:
        place(span)
    for span in spans.values():
        if span not in placed:  # Its parents form a circle.
            orphans.append(span)
            place(span)
    return sorted([*roots, *orphans], key=lambda each: each.start), bool(orphans), bool(roots)


def _merge_repeats(spans: list[Span]) -> None:
    """A library and the client below it may each trace the same call. The inner span counts."""
    for span in spans:
        if span.kind not in ("model", "tool"):
            continue
        outer = next((up for up in span.ancestors() if up.kind in ("model", "tool", "agent")), None)
        if not outer or outer.kind != span.kind:
            continue
        if span.kind == "tool":
            span.kind = "other" if span.title == outer.title else "tool"
        elif span.usage or span.reply or not (outer.usage or outer.reply):
            span.take_missing(outer)
            outer.kind = "other"
        else:
            span.kind = "other"
    models = [each for each in spans if each.kind == "model"]
    if any(each.reply or each.prompt for each in models):
        for span in models:
            if not (span.reply or span.usage or span.failure or span.prompt or span.has_dropped):
                span.kind = "other"  # It only prepared a call.


def _exchange_key(messages: list[Message]) -> str | None:
    """A hash of the last reply among the messages, and of the question before it."""
    at = next((n for n in reversed(range(len(messages))) if messages[n].role == "assistant"), None)
    if at is None:
        return None
    reply = messages[at]
    question = next((each.text for each in reversed(messages[:at]) if each.role == "user"), "")
    said = reply.calls[-1][:2] if reply.calls else reply.text.strip()
    return hashlib.blake2b(repr((question, said)).encode(), digest_size=12).hexdigest()
