"""Keeps what earlier turns come to, so that a call does not cost more as the session grows."""

from collections import OrderedDict
from collections.abc import Sequence
from typing import NamedTuple

from webui.log import Event, live_events

from ...context import InvocationContext
from ...types import Content
from .history import Render, assemble, build_contents, events_in_view, in_branch, is_user_message

_SESSIONS_KEPT = 16
"""More than one person works on at a time. One that is dropped is only assembled again."""


class Past(NamedTuple):
    """What an agent's next request needs of the events so far."""

    contents: list[Content]
    instruction: str | None
    """The one that the agent last recorded."""


class _Prefix(NamedTuple):
    length: int
    last_event_id: str
    past: Past


class SettledHistory:
    """One agent's memo, by session and branch, of the turns before the running one."""

    def __init__(self) -> None:
        self._prefixes: OrderedDict[tuple[str, str | None], _Prefix] = OrderedDict()

    def past(self, ctx: InvocationContext, render: Render | None, *, only_this_turn: bool) -> Past:
        events = ctx.session.events
        split = next((i for i in reversed(range(len(events))) if is_user_message(events[i])), 0)
        if only_this_turn or ctx.isolation is not None or not (split and _adds(events[split:])):
            view = events_in_view(ctx, only_this_turn=only_this_turn)
            return Past(build_contents(view, ctx, render), _instruction(view, ctx, None))

        def extended(past: Past, more: Sequence[Event]) -> Past:
            view = in_branch(live_events(more), ctx.branch)
            contents = past.contents + assemble(view, ctx, render)
            return Past(contents, _instruction(view, ctx, past.instruction))

        key = (ctx.session.id, ctx.branch)
        known = self._prefixes.pop(key, None)
        if known is None or not _still_holds(known, events, split):
            known = _Prefix(0, "", Past([], None))
        settled = extended(known.past, events[known.length : split])
        self._prefixes[key] = _Prefix(split, events[split - 1].id, settled)
        if len(self._prefixes) > _SESSIONS_KEPT:
            self._prefixes.popitem(last=False)
        return extended(settled, events[split:])


def _still_holds(known: _Prefix, events: Sequence[Event], split: int) -> bool:
    is_prefix = known.length <= split and events[known.length - 1].id == known.last_event_id
    return is_prefix and _adds(events[known.length : split])


def _adds(events: Sequence[Event]) -> bool:
    """False if one of them changes what came before: a summary, a rewind or a late response."""
    calls = {call.id for event in events for call in event.get_function_calls()}
    return not any(
        event.actions.compaction
        or event.actions.rewind_before_invocation_id
        or any(response.id not in calls for response in event.get_function_responses())
        for event in events
    )


def _instruction(events: Sequence[Event], ctx: InvocationContext, before: str | None) -> str | None:
    for event in reversed(events):
        call = event.turnscope.model_call
        if call and call.instruction is not None and event.author == ctx.agent.name:
            return call.instruction
    return before
