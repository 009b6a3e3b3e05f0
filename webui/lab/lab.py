"""An app's experiments and tests in progress. Like turns, they are the server's, not a tab's."""

from __future__ import annotations

import asyncio
from collections import defaultdict
from collections.abc import Coroutine
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

from webui.experiments.pauses import Pauses
from webui.hosting.news import Broadcast

if TYPE_CHECKING:
    from webui.experiments.faults import Fault
    from webui.hosting.app import HostedApp

    from .evals.batch import Batch
    from .sweep import Sweep


class Lab:
    def __init__(self) -> None:
        self.news: Broadcast[None] = Broadcast()
        self.faults: dict[str, list[Fault]] = defaultdict(list)
        """What each user has armed."""
        self.sweeps: dict[str, Sweep] = {}
        """Each user's latest."""
        self.tests: Batch | None = None
        self.pauses = Pauses(self.changed)
        self._tasks: set[asyncio.Task[Any]] = set()

    def changed(self) -> None:
        self.news.tell(None)

    def keep_running(self, work: Coroutine[Any, Any, Any]) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)


_labs: WeakKeyDictionary[HostedApp, Lab] = WeakKeyDictionary()


def lab_of(app: HostedApp) -> Lab:
    if app not in _labs:
        _labs[app] = Lab()
    return _labs[app]
