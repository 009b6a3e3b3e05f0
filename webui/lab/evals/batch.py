"""Several tests run one after another, for a page to follow."""

import asyncio
from collections.abc import Callable
from pathlib import Path

from webui.hosting.app import HostedApp

from .results import EvalResult
from .runner import Mode, run_test


class Batch:
    def __init__(
        self, app: HostedApp, paths: list[Path], mode: Mode, on_change: Callable[[], None]
    ) -> None:
        self.paths = paths
        self.mode = mode
        self.results: dict[Path, EvalResult] = {}
        self.current: Path | None = None
        self.turn = (0, 0)
        """The number of the current test's turn, and how many it has."""
        self._on_change = on_change
        self._task = asyncio.create_task(self._run(app))
        self._task.add_done_callback(lambda _: on_change())

    @property
    def running(self) -> bool:
        return not self._task.done()

    def stop(self) -> None:
        self._task.cancel()

    def forget(self, path: Path) -> None:
        """Drops the result of a test that has been replaced."""
        self.results.pop(path, None)

    async def _run(self, app: HostedApp) -> None:
        for path in self.paths:
            self.current = path
            self.results[path] = await run_test(app, path, self.mode, self._on_turn)

    def _on_turn(self, number: int, count: int) -> None:
        self.turn = number, count
        self._on_change()
