"""Chooses which spans are steps. Libraries wrap one model call in many, and most say nothing."""

from collections import Counter
from itertools import pairwise

from .calls import Call
from .spans import Span

_MOST_SIBLINGS = 200


def steps_of(spans: list[Span], calls: list[Call]) -> set[Span]:
    """The agents, and the other spans that hold a part of the work which no one loop runs through.

    Where spans wrap one another around the same work, one stands for all: the innermost agent,
    or else the outermost span.
    """
    work: Counter[Span] = Counter()
    for span in spans:
        if span.kind in ("model", "tool"):
            work.update(span.ancestors())
    rounds = _rounds(spans, calls)
    chosen: dict[Span, Span] = {}
    outermost: dict[Span, Span] = {}
    for span in spans:
        is_wrapper = span.kind in ("chain", "other") and work[span] and span not in rounds
        if not (is_wrapper or span.kind == "agent") or _is_double(span, work):
            continue
        up = span.parent
        is_same_work = up in outermost and work[up] == work[span] > 0 and not _follows_sibling(span)
        top = outermost[span] = outermost[up] if up and is_same_work else span
        if span.kind == "agent" or top not in chosen:
            chosen[top] = span
    # A pipeline's plain functions, such as a node that only looks something up, are steps too.
    pipelines = {top.parent for top in chosen if top.parent and top.parent.kind != "tool"}
    plain = (e for up in pipelines for e in up.children if e.kind == "chain" and not work[e])
    return {*chosen.values(), *(each for each in plain if not each.title.startswith("_"))}


def _follows_sibling(span: Span) -> bool:
    """Whether another step came before it under the same span, which is then a pipeline."""
    first = span.parent.children[0] if span.parent else span
    return first is not span and first.kind == "chain" and not first.title.startswith("_")


def _is_double(span: Span, work: Counter[Span]) -> bool:
    """Whether the work of this agent lies under a span of the same name beside it."""
    beside = span.parent.children if span.parent and not work[span] else []
    return any(work[each] and each.title == span.title for each in beside[-_MOST_SIBLINGS:])


def _rounds(spans: list[Span], calls: list[Call]) -> set[Span]:
    """The spans that hold only a piece of an agent's loop, such as `tools` or `Step 2`."""
    linked = [
        (call.asked_in, other)
        for call in calls
        for other in (call.span, call.read_in)
        if call.asked_in and other
    ]
    # Where calls are made in text or in code, each prompt still begins with the one before it.
    work = sorted((e for e in spans if e.kind in ("model", "tool")), key=lambda each: each.start)
    by_opening: dict[object, list[int]] = {}
    for at, span in enumerate(work):
        if span.kind == "model":
            asked_at = next((n for n, each in enumerate(span.prompt) if each.role == "user"), 0)
            by_opening.setdefault(tuple(span.prompt[: asked_at + 1]), []).append(at)
    unasked = {call.span for call in calls if not call.asked_in}
    for places in by_opening.values():
        for before, after in pairwise(places):
            first, second = work[before], work[after]
            ran = [each for each in work[before + 1 : after][:8] if each in unasked]
            if ran or (first.reply and first.reply.calls):
                linked += [(first, each) for each in (second, *ran)]
    rounds: set[Span] = set()
    for first, second in linked:
        rounds |= set(first.ancestors()) ^ set(second.ancestors())
    return rounds
