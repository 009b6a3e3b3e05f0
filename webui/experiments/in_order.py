"""Makes parallel branches take turns as they did, since later agents read them in that order."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager

from webui.log import Event

Branch = str | None

_PATIENCE = 5.0
"""A branch that is due, and idle for this many seconds, has left the recorded path."""


def branch_order(events: Iterable[Event]) -> list[Branch]:
    """The branch of each reply and result; empty when there is only one."""
    order = [event.branch for event in events if _is_ordered(event)]
    return order if len(set(order)) > 1 else []


class InOrder:
    """Holds each reply or result back until its branch is due."""

    def __init__(self, order: Iterable[Branch]) -> None:
        self._order = list(order)
        self._in_tools: Counter[Branch] = Counter()
        self._moved = asyncio.Event()

    def __bool__(self) -> bool:
        return bool(self._order)

    def saw(self, event: Event) -> None:
        if event.branch in self._order and _is_ordered(event):
            self._order.remove(event.branch)
            self._announce()

    @asynccontextmanager
    async def tool_call(self, branch: Branch, *, runs_agent: bool) -> AsyncIterator[None]:
        """The other branches wait for one that is running a tool, however long that takes."""
        await self.wait_until_due(branch)
        if runs_agent:
            yield
            await self.wait_until_due(branch)  # The agent's own events have come between.
            return
        self._in_tools[branch] += 1
        try:
            yield
        finally:
            self._in_tools[branch] -= 1
            self._announce()

    async def wait_until_due(self, branch: Branch) -> None:
        while branch in self._order and self._order[0] != branch:
            try:
                async with asyncio.timeout(_PATIENCE):
                    await self._moved.wait()
            except TimeoutError:
                if self._order and not self._in_tools[self._order[0]]:
                    self._order.clear()
                    self._announce()

    def _announce(self) -> None:
        self._moved.set()
        self._moved = asyncio.Event()


def _is_ordered(event: Event) -> bool:
    details = event.turnscope
    is_reply = details.model_call is not None and not (details.failure or event.interrupted)
    return event.author != "user" and (is_reply or bool(details.observations))
