"""Tunes the interpreter, so that long work in one thread does not hold up a server's requests."""

import gc
import sys
import time

_SWITCH_SECONDS = 0.0005
"""Beside a busy thread, a request waits this long dozens of times. Python's own is ten times it."""
_LONG_SECONDS = 0.06
_GROWN_BLOCKS = 100_000
"""Between two full collections, reading a log adds more than this, and serving pages less."""
_SPACED_OUT = 500
"""Middle-aged collections until the next full one: four million objects, or three long logs."""


class FullCollections:
    """Each stops every thread, and Python makes one whenever the heap has grown by a quarter.

    So after a long one that met a growing heap, as while a long log is read, the next is put off.
    Putting them off at all times would let closed pages pile up.
    """

    def __init__(self) -> None:
        self._young, self._middle, self._usual = gc.get_threshold()
        self._began, self._blocks = 0.0, sys.getallocatedblocks()

    def __call__(self, phase: str, collection: dict[str, int]) -> None:
        if collection["generation"] < 2:
            return
        if phase == "start":
            self._began = time.thread_time()
            return
        before, self._blocks = self._blocks, sys.getallocatedblocks()
        has_grown = self._blocks - before > _GROWN_BLOCKS
        was_long = time.thread_time() - self._began > _LONG_SECONDS
        spacing = _SPACED_OUT if has_grown and was_long else self._usual
        gc.set_threshold(self._young, self._middle, spacing)


def keep_pauses_short() -> None:
    sys.setswitchinterval(_SWITCH_SECONDS)
    gc.callbacks.append(FullCollections())
