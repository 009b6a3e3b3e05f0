"""Tunes the interpreter, so that long work in one thread does not hold up a server's requests."""

import gc
import math
import sys
import time

_SWITCH_SECONDS = 0.0005
"""Beside a busy thread, a request waits this long dozens of times. Python's own is ten times it."""
_LONG_SECONDS = 0.04
_GROWN_BLOCKS = 100_000
"""Between two full collections, reading a log adds more than this, and serving pages less."""
_THAW_SECONDS = 900


class FullCollections:
    """Each stops every thread while it visits all objects: for a second, with a few long logs.

    So after a long one that met a growing heap, the survivors are frozen, and later ones pass
    them by. A log has no cycles, so it is freed all the same. A page has, so now and then one
    collection visits everything.
    """

    def __init__(self) -> None:
        self._began, self._blocks = 0.0, sys.getallocatedblocks()
        self._thaw_at = math.inf
        self._is_thawed = False

    def __call__(self, phase: str, collection: dict[str, int]) -> None:
        if collection["generation"] == 2:
            (self._before if phase == "start" else self._after)()

    def _before(self) -> None:
        self._began, self._is_thawed = time.thread_time(), time.monotonic() > self._thaw_at
        if self._is_thawed:
            gc.unfreeze()
            self._thaw_at = math.inf

    def _after(self) -> None:
        before, self._blocks = self._blocks, sys.getallocatedblocks()
        has_grown = self._blocks - before > _GROWN_BLOCKS
        was_long = time.thread_time() - self._began > _LONG_SECONDS
        if self._is_thawed or (has_grown and was_long):
            gc.freeze()
            self._thaw_at = min(self._thaw_at, time.monotonic() + _THAW_SECONDS)


def keep_pauses_short() -> None:
    sys.setswitchinterval(_SWITCH_SECONDS)
    gc.callbacks.append(FullCollections())
