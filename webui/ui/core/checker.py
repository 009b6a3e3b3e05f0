"""Works out a session's verdicts in a thread, since a large source takes seconds to search."""

import asyncio
import time
from collections.abc import Callable

from webui.insights.verdicts import Answers, Verdict
from webui.log import Entry

from .view import SessionView

_SLICE_SECONDS = 0.25
"""How long one trip to the thread goes on taking further answers."""


class Checker:
    def __init__(self, view: SessionView) -> None:
        self._view = view
        self._answers = Answers()
        self._entries_read = 0
        self._waiting: list[int] = []
        view.verdicts = {}

    async def catch_up(self, on_progress: Callable[[], None]) -> None:
        """The newest answers go first, because they are on screen."""
        view = self._view
        while view.unchecked:
            entries = view.entries[self._entries_read :]
            self._entries_read += len(entries)
            view.add_verdicts(await asyncio.to_thread(self._check_some, entries))
            on_progress()

    def _check_some(self, entries: list[Entry]) -> list[Verdict]:
        self._waiting += filter(None, map(self._answers.add, entries))
        until, verdicts = time.monotonic() + _SLICE_SECONDS, list[Verdict]()
        while self._waiting and time.monotonic() < until:
            verdicts.append(self._answers.verdict(self._waiting.pop()))
        return verdicts
